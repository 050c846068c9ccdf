from django import template

from conflicts.diff import Span, disputed_excerpts
from conflicts.models import Conflict

register = template.Library()


@register.simple_tag
def excerpts(conflict: Conflict) -> tuple[list[Span], list[Span]]:
    return disputed_excerpts(
        conflict.old.content, conflict.new.content, old_span=conflict.old_span, new_span=conflict.new_span
    )
