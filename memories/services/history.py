from dataclasses import dataclass

from django.db.models.expressions import RawSQL

from accounts.actors import Actor
from memories.models import Change, Decision, Memory
from memories.models.decision import DecisionQuerySet

# Every memory that supersession links to this one, in either direction.
CHAIN_SQL = """
    WITH RECURSIVE chain(id, successor) AS (
        SELECT id, superseded_by_id FROM memories_memory WHERE id = %s
        UNION
        SELECT memory.id, memory.superseded_by_id
        FROM memories_memory memory JOIN chain ON memory.id = chain.successor OR memory.superseded_by_id = chain.id
    )
    SELECT id FROM chain
"""


@dataclass(frozen=True)
class History:
    memory: Memory
    chain: list[Memory]
    decisions: DecisionQuerySet


def history_of(memory: Memory, *, actor: Actor) -> History:
    """The memory's whole supersession chain and the decisions that touched it, each oldest first."""
    chain = list(Memory.objects.visible_to(actor).filter(pk__in=RawSQL(CHAIN_SQL, [memory.pk])).order_by("created_at"))
    decisions = Decision.objects.filter(pk__in=Change.objects.filter(memory__in=chain).values("decision"))
    return History(memory, chain, decisions.order_by("number"))


def list_decisions(actor: Actor) -> DecisionQuerySet:
    actor.require_staff("read the decision log")
    return Decision.objects.filter(organisation=actor.organisation).order_by("-number")
