from django import template

from conflicts.diff import Span, disputed_excerpts
from conflicts.models import Conflict
from conflicts.services.review.cases import Case

register = template.Library()


@register.simple_tag
def excerpts(conflict: Conflict, case: Case | None) -> tuple[list[Span], list[Span]]:
    """Of a case, the earliest claim and the latest."""
    old, *_, new = case.memories if case else conflict.sides
    source = case or conflict
    return disputed_excerpts(old.content, new.content, old_span=source.span_of(old), new_span=source.span_of(new))
