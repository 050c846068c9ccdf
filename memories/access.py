"""Who may read a memory, and which memories meet. Every query that needs either answer asks here.

A condition takes `through`, the path to the memory from the rows that it filters, such as "old__". The functions that
answer for memories in hand say the same as the conditions beside them, which a test checks.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from django.db.models import Q

from accounts.actors import Actor
from common.errors import Forbidden
from memories.reach import Scope

if TYPE_CHECKING:
    from memories.models import Memory


def within_walls(actor: Actor, through: str = "") -> Q:
    """What the actor's end user and workflow leave in sight, whichever agent it is."""
    return labelled_within_walls(actor, through) & (_on(through, had_user=False) if actor.end_user else Q())


def labelled_within_walls(actor: Actor, through: str = "") -> Q:
    """As `within_walls`, for any row that has a user and a workflow, such as a scan."""
    walls = Q()
    if (users := users_in_sight(actor)) is not None:
        walls &= _on(through, user_id__in=users)
    if actor.workflow:
        walls &= _on(through, workflow__in=["", actor.workflow])
    return walls


def users_in_sight(actor: Actor) -> list[str] | None:
    """Whose memories it may read, with "" for those that are about nobody. None for everyone's."""
    return sorted({"", actor.end_user}) if actor.acts_as_agent or actor.end_user else None


def reads_everything(actor: Actor) -> bool:
    return not readable_by(actor)


def readable_by(actor: Actor, through: str = "") -> Q:
    """What the actor may read within its organisation, which the caller filters by."""
    return within_walls(actor, through) & (_readable_by_agent(actor.agent, through) if actor.agent else Q())


def may_read(actor: Actor, memory: "Memory") -> bool:
    users = users_in_sight(actor)
    return (
        (users is None or memory.user_id in users)
        and not (actor.end_user and memory.had_user)
        and (not actor.workflow or memory.workflow in ("", actor.workflow))
        and (not actor.agent or agent_may_read(actor.agent, memory))
    )


def require_within_pins(actor: Actor, memory: "Memory") -> None:
    """A pinned key reads what all users or workflows share, but changing that would reach past its pin."""
    if actor.key and actor.key.user_id not in ("", memory.user_id):
        raise Forbidden("This key is pinned to a user_id, so it cannot change a memory that has none.")
    if actor.workflow not in ("", memory.workflow):
        raise Forbidden("This key is pinned to a workflow, so it cannot change a memory of the whole organisation.")


def agent_may_read(agent: str, memory: "Memory") -> bool:
    return memory.scope == Scope.TEAM or memory.agent == agent


def listed_for(actor: Actor, through: str = "") -> Q:
    """As `readable_by`, except that agents which share a key get private memories only by naming one agent."""
    return handed_to_agents(actor, through) if actor.is_agent else readable_by(actor, through)


def handed_to_agents(actor: Actor, through: str = "") -> Q:
    """For what ends up with agents, whoever fetched it: one user at most, and one agent's private memories."""
    readable = readable_by(replace(actor, acts_as_agent=True), through)
    return readable if actor.agent else readable & _on(through, scope=Scope.TEAM)


def keyed_for_users_by(agent: Actor) -> Q:
    """The memories whose user ids, and nothing else, an agent may list without naming a user.

    It wrote these ids itself, and its key may name each of them anyway, so the list opens no memory to it.
    """
    pins = {"user_id": agent.end_user, "workflow": agent.workflow}
    return Q(agent=agent.agent, **{name: pin for name, pin in pins.items() if pin}) & ~Q(user_id="") & ~Q(fact_key="")


def in_workflows(*workflows: str) -> Q:
    """What is in force in any of these workflows: their own memories and the organisation-wide ones."""
    return Q(workflow__in=sorted({"", *workflows}))


def met_by(write: "Memory") -> Q:
    """What a write is checked against, if active: all that its author may read in its workflow."""
    return _others_beside(write) & _readable_by_agent(write.agent) & in_workflows(write.workflow)


def meets(write: "Memory", other: "Memory") -> bool:
    is_beside = other != write and other.user_id == write.user_id and other.period.overlaps(write.period)
    return is_beside and agent_may_read(write.agent, other) and other.workflow in ("", write.workflow)


def recalled_with(memory: "Memory") -> Q:
    """What a scan pairs a memory with, if active: all that some agent could recall together with it."""
    readers = _readable_by_agent(memory.agent) if memory.scope == Scope.PRIVATE else Q()
    return _others_beside(memory) & readers & (in_workflows(memory.workflow) if memory.workflow else Q())


def in_place_of(write: "Memory") -> Q:
    """The memories that reach exactly whom `write` would. Only among these is the same text a repeat."""
    return _others_beside(write) & Q(**place_of(write))


def place_of(memory: "Memory") -> dict[str, str]:
    """The fields that decide exactly whom a memory reaches."""
    owner = {"agent": memory.agent} if memory.scope == Scope.PRIVATE else {}
    return {"user_id": memory.user_id, "scope": memory.scope, "workflow": memory.workflow, **owner}


def _others_beside(memory: "Memory") -> Q:
    """Memories of different users never meet, and nor do those that are never true at the same time."""
    same_user = Q(organisation=memory.organisation_id, user_id=memory.user_id)
    return same_user & memory.period.overlapping() & ~Q(pk=memory.pk)


def _readable_by_agent(agent: str, through: str = "") -> Q:
    return _on(through, scope=Scope.TEAM) | _on(through, agent=agent)


def _on(through: str, **lookups: Any) -> Q:
    return Q(**{through + name: value for name, value in lookups.items()})
