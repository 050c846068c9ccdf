from django import template

from conflicts.diff import Span, diff_excerpts
from conflicts.models import Conflict

register = template.Library()


@register.simple_tag
def excerpts(conflict: Conflict) -> tuple[list[Span], list[Span]]:
    return diff_excerpts(conflict.old.content, conflict.new.content)
