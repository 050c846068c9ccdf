from dataclasses import dataclass

from accounts.actors import Actor
from memories.models import Change, Decision, Memory
from memories.models.decision import DecisionQuerySet
from memories.services import chains


@dataclass(frozen=True)
class History:
    memory: Memory
    chain: list[Memory]
    decisions: DecisionQuerySet


def history_of(memory: Memory, *, actor: Actor) -> History:
    """The memory's whole supersession chain and the decisions that touched it, each oldest first."""
    chain = list(Memory.objects.visible_to(actor).filter(chains.linked_to(memory)).order_by("created_at"))
    decisions = Decision.objects.filter(pk__in=Change.objects.filter(memory__in=chain).values("decision"))
    return History(memory, chain, decisions.order_by("number"))


def list_decisions(actor: Actor) -> DecisionQuerySet:
    actor.require_staff("read the decision log")
    return Decision.objects.filter(organisation=actor.organisation).order_by("-number")
