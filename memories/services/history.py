"""Reading the decision log: a memory's history, and how much of a decision an actor may see."""

from dataclasses import dataclass

from accounts.actors import Actor
from memories import access
from memories.models import Action, Change, Decision, Memory
from memories.models.decision import DecisionQuerySet
from memories.services import chains

# An agent may say a thing again in every turn.
MAX_REPEATS = 100


@dataclass(frozen=True)
class History:
    memory: Memory
    chain: list[Memory]
    decisions: DecisionQuerySet
    repeats_left_out: int


def history_of(memory: Memory, *, actor: Actor) -> History:
    """The memory's whole supersession chain and the decisions that touched it, each oldest first."""
    chain = list(Memory.objects.visible_to(actor).filter(chains.linked_to(memory)).order_by("created_at"))
    decisions = Decision.objects.filter(pk__in=Change.objects.filter(memory__in=chain).values("decision"))
    repeats = decisions.filter(action=Action.REPEAT).order_by("-number")
    earlier_repeats = repeats[MAX_REPEATS:]
    shown = decisions.exclude(pk__in=earlier_repeats.values("pk")).order_by("number")
    return History(memory, chain, shown, repeats_left_out=earlier_repeats.count())


def list_decisions(actor: Actor) -> DecisionQuerySet:
    actor.require_staff("read the decision log")
    return Decision.objects.filter(organisation=actor.organisation).order_by("-number")


def readable_note(decision: Decision, actor: Actor) -> str:
    """Empty unless the actor may read all that the note may quote: whatever its decision or bulk action touched."""
    if not decision.note_text or access.reads_everything(actor):
        return decision.note_text
    if decision.cause_id:
        touched = Memory.objects.filter(changes__decision__cause=decision.cause_id)
        return "" if touched.exclude(access.readable_by(actor)).exists() else decision.note_text
    return decision.note_text if all(access.may_read(actor, change.memory) for change in decision.changes.all()) else ""


def readable_changes(decision: Decision, actor: Actor) -> list[Change]:
    changes = decision.changes_worth_showing
    if access.reads_everything(actor):  # Which spares loading their memories.
        return changes
    return [change for change in changes if access.may_read(actor, change.memory)]
