"""A share of each rule's decisions is put before a reviewer, after the fact."""

from collections.abc import Iterable
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from accounts.actors import Actor
from common.errors import WrongState
from common.lookups import find
from conflicts.models import Conflict, Ruling, SpotCheck
from conflicts.services.review.staleness import Shown, require_as_shown
from conflicts.services.triage.trust import pause_distrusted_rules
from memories.services import decision_log

# Its multiples spread evenly between 0 and 1, and fall in step with no agent's routine.
GOLDEN_RATIO = (5**0.5 - 1) / 2
# An overturn answers the question too.
AWAITING_AN_ANSWER = Q(spot_check__isnull=False, spot_check__agreed=None, ruling__rule__isnull=False)


def is_drawn(conflict_number: int, share: float) -> bool:
    return conflict_number * GOLDEN_RATIO % 1 < share


def draw_spot_checks(rulings: Iterable[Ruling]) -> None:
    drawn = [each for each in rulings if each.rule and is_drawn(each.conflict.number, each.rule.spot_check_share)]
    SpotCheck.objects.bulk_create((SpotCheck(conflict=ruling.conflict) for ruling in drawn), ignore_conflicts=True)


def answer_spot_check(*, actor: Actor, conflict_id: UUID | str, agreed: bool, shown: Shown | None = None) -> SpotCheck:
    """Record whether a reviewer agrees with a rule. It changes no memory, and only its author can change it."""
    actor.require_reviewer("answer spot checks")
    with decision_log.locked(actor.organisation):
        conflict = find(Conflict.objects.visible_to(actor).with_sides(), conflict_id)
        if shown:
            require_as_shown(actor, shown)
        spot_check = spot_check_of(conflict)
        if not spot_check:
            raise WrongState(f"#{conflict.number} has no spot check, or the rule's decision no longer stands.")
        if spot_check.answered_by not in ("", actor.name):
            raise WrongState(f"{spot_check.answered_by} has already answered this spot check.")
        spot_check.agreed, spot_check.answered_by, spot_check.answered_at = agreed, actor.name, timezone.now()
        spot_check.save()
        pause_distrusted_rules([conflict])
    return spot_check


def spot_check_of(conflict: Conflict) -> SpotCheck | None:
    """The conflict's spot check, for as long as the rule's decision stands."""
    return getattr(conflict, "spot_check", None) if conflict.ruling and conflict.ruling.rule_id else None
