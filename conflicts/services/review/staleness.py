"""A decision made on a page applies only while the conflicts that the page showed are as it showed them."""

import hashlib
from collections.abc import Collection, Mapping
from uuid import UUID

from accounts.actors import Actor
from common.errors import WrongState
from conflicts.models import Conflict, Ruling
from memories.models import Change, Decision, Memory

Shown = Mapping[UUID, str]
"""The stamp of each conflict on a page, by its id."""


def stamp_of(conflict: Conflict) -> str:
    """Changes with the conflict's ruling and its sides' states. An undo restores it, and a repeat leaves it."""
    return f"{conflict.ruling_id or 0}-{_digest([conflict.status, *(side.state.standing for side in conflict.sides)])}"


def stamp_of_surroundings(conflicts: Collection[Conflict], *, with_advice: bool) -> str:
    """One stamp for these conflicts and all others that share a memory with them. A repeat can turn advice round."""
    adjoining = Conflict.objects.involving(side for conflict in conflicts for side in conflict.sides)
    stamps = [(each.pk, stamp_of(each)) for each in adjoining.select_related("old", "new").order_by("number")]
    advice = sorted((conflict.number, conflict.recommended_choice) for conflict in conflicts) if with_advice else []
    return _digest([stamps, advice])


def require_as_shown(actor: Actor, shown: Shown, *, deciding: Collection[Conflict] = ()) -> None:
    """Refuse if a shown conflict has changed, or one of `deciding`, read under the lock, was not shown."""
    conflicts = [conflict for conflict in deciding if conflict.pk in shown]
    if others := shown.keys() - {conflict.pk for conflict in conflicts}:
        conflicts += Conflict.objects.visible_to(actor).filter(pk__in=others).select_related("old", "new")
    for conflict in sorted(conflicts, key=lambda each: (not each.ruling_id, each.ruling_id, each.number)):
        if conflict.ruling and not shown[conflict.pk].startswith(f"{conflict.ruling_id}-"):
            raise WrongState(who_decided(conflict.ruling), decision_id=conflict.ruling.decision_id)
        if stamp_of(conflict) != shown[conflict.pk]:
            raise overtaken(f"#{conflict.number} has changed since this page was drawn.", conflict.sides)
    if unseen := next((conflict for conflict in deciding if conflict.pk not in shown), None):
        raise WrongState(f"This would also decide #{unseen.number}, which the page did not show. Look again.")


def who_decided(ruling: Ruling) -> str:
    if ruling.not_a_conflict:
        return f"{ruling.decider} has marked #{ruling.conflict.number} as not a conflict."
    choice = ruling.get_choice_display().lower()
    return f"{ruling.decider} has chosen “{choice}” on #{ruling.conflict.number}."


def overtaken(message: str, memories: Collection[Memory]) -> WrongState:
    """A refusal that names the last decision to change any of these memories."""
    last = Decision.objects.filter(pk__in=Change.objects.filter(memory__in=memories).values("decision")).latest(
        "number"
    )
    return WrongState(f"{message} The last change was {last}.", decision_id=last.pk)


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:12]
