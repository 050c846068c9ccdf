"""The names in use of agents, workflows, actors and end users, to list and to check what someone has typed."""

from difflib import get_close_matches
from typing import Any

from django.db.models import QuerySet

from accounts.actors import Actor
from memories import access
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


def users_with_fact_keys(
    *, actor: Actor, agent: str, prefix: str = "", metadata_key: str = "", after: str = ""
) -> QuerySet[Memory, str]:
    """The ids, in order, of the end users for whom the agent has written an active memory under a `fact_key`."""
    memories = actor.organisation.memories.active().filter(access.keyed_for_users_by(actor.as_agent(agent)))
    memories = memories.filter(user_id__startswith=prefix, user_id__gt=after)
    if metadata_key:
        memories = memories.filter(metadata__has_key=metadata_key)
    return memories.order_by("user_id").values_list("user_id", flat=True).distinct()


def _rows_naming(actor: Actor, kind: str) -> tuple[QuerySet[Any], str]:
    return (list_decisions(actor), "actor_name") if kind == "actor" else (Memory.objects.visible_to(actor), kind)
