"""Who may read a memory, and which memories meet. Every query that needs either answer asks here.

A condition takes `through`, the path to the memory from the rows that it filters, such as "old__". The functions that
answer for memories in hand say the same as the conditions beside them, which a test checks.
"""

from typing import TYPE_CHECKING, Any

from django.db.models import Q

from accounts.actors import Actor
from memories.reach import Scope

if TYPE_CHECKING:
    from memories.models import Memory


def reads_everything(actor: Actor) -> bool:
    return not actor.agent


def readable_by(actor: Actor, through: str = "") -> Q:
    """Within the actor's organisation, which the caller filters by."""
    return Q() if reads_everything(actor) else _readable_by_agent(actor.agent, through)


def may_read(actor: Actor, memory: "Memory") -> bool:
    return reads_everything(actor) or agent_may_read(actor.agent, memory)


def agent_may_read(agent: str, memory: "Memory") -> bool:
    return memory.scope == Scope.TEAM or memory.agent == agent


def listed_for(actor: Actor, through: str = "") -> Q:
    """As `readable_by`, except that agents which share a key get private memories only by naming one agent."""
    return handed_to_agents(actor, through) if actor.is_agent else readable_by(actor, through)


def handed_to_agents(actor: Actor, through: str = "") -> Q:
    """For what ends up with agents, whoever fetched it: private memories only if it is for one agent."""
    return readable_by(actor, through) if actor.agent else _on(through, scope=Scope.TEAM)


def in_workflows(*workflows: str) -> Q:
    """What is in force in any of these workflows: their own memories and the organisation-wide ones."""
    return Q(workflow__in=sorted({"", *workflows}))


def met_by(write: "Memory") -> Q:
    """What a write is checked against, if active: all that its author may read in its workflow."""
    return _others_beside(write) & _readable_by_agent(write.agent) & in_workflows(write.workflow)


def meets(write: "Memory", other: "Memory") -> bool:
    return other != write and agent_may_read(write.agent, other) and other.workflow in ("", write.workflow)


def recalled_with(memory: "Memory") -> Q:
    """What a scan pairs a memory with, if active: all that some agent could recall together with it."""
    readers = _readable_by_agent(memory.agent) if memory.scope == Scope.PRIVATE else Q()
    return _others_beside(memory) & readers & (in_workflows(memory.workflow) if memory.workflow else Q())


def in_place_of(write: "Memory") -> Q:
    """The memories that reach exactly whom `write` would. Only among these is the same text a repeat."""
    return _others_beside(write) & Q(**place_of(write))


def place_of(memory: "Memory") -> dict[str, str]:
    owner = {"agent": memory.agent} if memory.scope == Scope.PRIVATE else {}
    return {"scope": memory.scope, "workflow": memory.workflow, **owner}


def _others_beside(memory: "Memory") -> Q:
    return Q(organisation=memory.organisation_id) & ~Q(pk=memory.pk)


def _readable_by_agent(agent: str, through: str = "") -> Q:
    return _on(through, scope=Scope.TEAM) | _on(through, agent=agent)


def _on(through: str, **lookups: Any) -> Q:
    return Q(**{through + name: value for name, value in lookups.items()})
