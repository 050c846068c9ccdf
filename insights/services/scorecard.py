"""How the judges fare against the organisation's own reviews."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass

from django.db.models import Case, Count, F, Q, QuerySet, Value, When
from django.db.models.expressions import Combinable
from django.db.models.functions import Concat

from accounts.actors import Actor
from conflicts.judges.base import Kind, Recommendation
from conflicts.judges.evaluation import LabelledPair
from conflicts.models import Choice, Conflict
from conflicts.models.conflict import NO_JUDGE, WORKFLOW, choice_following
from insights.services.reviews import reviewed_conflicts
from memories.models import Status

KEPT_BOTH = "kept_both"
JUDGE = Case(When(judge_version="", then="judge"), default=Concat("judge", Value(" ("), "judge_version", Value(")")))


@dataclass(frozen=True)
class Tally:
    name: str = ""
    reviewed: int = 0
    followed: int = 0
    not_a_conflict: int = 0

    @property
    def followed_rate(self) -> float | None:
        return self.followed / self.reviewed if self.reviewed else None

    @property
    def not_a_conflict_rate(self) -> float | None:
        return self.not_a_conflict / self.reviewed if self.reviewed else None


@dataclass(frozen=True)
class Scorecard:
    """In each list, the most reviewed comes first."""

    overall: Tally
    by_judge: list[Tally]
    by_kind: list[Tally]
    by_severity: list[Tally]
    by_workflow: list[Tally]


def scorecard_of(actor: Actor) -> Scorecard:
    conflicts = _judged_and_reviewed(actor)
    return Scorecard(
        overall=next(iter(_tallies(conflicts, Value(""))), Tally()),
        by_judge=_tallies(conflicts, JUDGE),
        by_kind=_tallies(conflicts, F("kind")),
        by_severity=_tallies(conflicts, F("severity")),
        by_workflow=_tallies(conflicts, WORKFLOW),
    )


def reviewed_pairs(actor: Actor) -> Iterator[str]:
    """The lines of a file for `tiebreak evaluate`."""
    conflicts = _judged_and_reviewed(actor).exclude(old__status=Status.ERASED).exclude(new__status=Status.ERASED)
    rows = conflicts.select_related("old", "new", "ruling").order_by("number").iterator(chunk_size=500)
    return (json.dumps(asdict(_labelled(conflict)), ensure_ascii=False) + "\n" for conflict in rows)


def _judged_and_reviewed(actor: Actor) -> QuerySet[Conflict]:
    """Leaves out the conflicts that no judge found, such as a request to replace another agent's memory."""
    actor.require_staff("read the scorecard")
    return reviewed_conflicts(actor).exclude(judge__in=NO_JUDGE)


def _tallies(conflicts: QuerySet[Conflict], name: Combinable) -> list[Tally]:
    followed = Q()
    for advice in Recommendation:
        followed |= Q(recommendation=advice, ruling__choice=choice_following(advice))
    rows = conflicts.values(name=name).annotate(
        reviewed=Count("pk"),
        followed=Count("pk", filter=followed),
        not_a_conflict=Count("pk", filter=Q(ruling__not_a_conflict=True)),
    )
    return [Tally(**row) for row in rows.order_by("-reviewed", "name")]


def _labelled(conflict: Conflict) -> LabelledPair:
    assert conflict.ruling
    label, kind = "conflict", conflict.kind
    if conflict.ruling.not_a_conflict:
        label = "compatible"
    elif conflict.kind == Kind.DUPLICATE:
        label = "duplicate"
    elif conflict.ruling.choice == Choice.KEEP_BOTH:
        # The reviewer may only have put up with the clash, so these get a kind that `--leave-out` can name.
        label, kind = "compatible", KEPT_BOTH
    return LabelledPair(conflict.old.content, conflict.new.content, label, kind)
