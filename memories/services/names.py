"""The names of agents, workflows and actors that are in use, to offer and to check what someone has typed."""

from difflib import get_close_matches
from typing import Any

from django.db.models import QuerySet

from accounts.actors import Actor
from memories.models import Memory
from memories.services.history import list_decisions

KINDS = ("agent", "workflow", "actor")
OFFERED = 20
# Some teams start a workflow for every run.
COMPARED = 2000


def names_containing(actor: Actor, kind: str, typed: str) -> list[str]:
    rows, field = _rows_naming(actor, kind)
    names = rows.filter(**{f"{field}__icontains": typed}).exclude(**{field: ""}).order_by(field)
    return list(names.values_list(field, flat=True).distinct()[:OFFERED])


def remark_on(actor: Actor, kind: str, name: str) -> str:
    """A sentence if nothing has this name, with the nearest that is in use."""
    rows, field = _rows_naming(actor, kind)
    if not name or rows.filter(**{field: name}).exists():
        return ""
    known = {each.casefold(): each for each in rows.order_by().values_list(field, flat=True).distinct()[:COMPARED]}
    near = [known[each] for each in get_close_matches(name.casefold(), known, 1)] or names_containing(actor, kind, name)
    return f"No {kind} is called “{name}” so far." + (f" Did you mean “{near[0]}”?" if near else "")


def _rows_naming(actor: Actor, kind: str) -> tuple[QuerySet[Any], str]:
    return (list_decisions(actor), "actor_name") if kind == "actor" else (Memory.objects.visible_to(actor), kind)
