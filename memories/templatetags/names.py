from django import template

from accounts.sessions import PageRequest
from memories.services.names import KINDS, remark_on

register = template.Library()


@register.inclusion_tag("parts/remarks.html")
def unknown_names(request: PageRequest) -> dict[str, list[str]]:
    """For a list that came out empty: which of the names in its address nothing has."""
    remarks = (remark_on(request.actor, kind, request.GET.get(kind, "").strip()) for kind in KINDS)
    return {"remarks": [remark for remark in remarks if remark]}
