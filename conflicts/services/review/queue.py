"""The order in which cases reach reviewers, and the claims that keep two reviewers off the same one."""

from collections.abc import Collection
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Func, IntegerField, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from accounts.actors import Actor
from common import keyset
from conflicts.models import Conflict, ConflictQuerySet, ConflictStatus
from conflicts.services.review.cases import in_case_of
from memories.models import Reading

MOST_READ = "-readers"
CLAIM_TIME = timedelta(minutes=5)
MAX_SHOWN = 500


def with_readers(conflicts: ConflictQuerySet) -> ConflictQuerySet:
    """Adds `readers`: how many agents have read either side. Unless they are sorted by it, only a page pays for it."""
    readings = Reading.objects.filter(Q(memory=OuterRef("old")) | Q(memory=OuterRef("new")))
    # Count() would group by reading, and give a row for each.
    agents = Func("agent", template="COUNT(DISTINCT %(expressions)s)", output_field=IntegerField())
    return conflicts.annotate(readers=Subquery(readings.values(count=agents)))


def following(conflicts: QuerySet[Conflict], conflict: Conflict) -> QuerySet[Conflict]:
    """Those that come after `conflict` in the queryset's own order, whether or not it is still among them."""
    return conflicts.filter(keyset.after(*_place_among(conflicts, conflict))).exclude(in_case_of(conflict))


def preceding(conflicts: QuerySet[Conflict], conflict: Conflict) -> QuerySet[Conflict]:
    return conflicts.filter(keyset.before(*_place_among(conflicts, conflict))).exclude(in_case_of(conflict)).reverse()


def _place_among(conflicts: QuerySet[Conflict], conflict: Conflict) -> tuple[list[Any], list[str]]:
    ordering = [str(term) for term in conflicts.query.order_by]
    if MOST_READ in ordering:
        conflict = with_readers(Conflict.objects.all()).get(pk=conflict.pk)
    return keyset.place_of(conflict, ordering), ordering


def take_next(
    conflicts: QuerySet[Conflict], *, actor: Actor, after: Conflict | None = None, skipped: Collection[str] = ()
) -> Conflict | None:
    """Claim the next case that no one else has any part of, going round to the start if need be."""
    free = _without_taken(conflicts.filter(_free_for(actor)), actor).select_related("old", "new")
    if skipped:
        cases = actor.organisation.conflicts.filter(pk__in=skipped, case__isnull=False).values("case")
        free = free.exclude(pk__in=skipped).exclude(case__in=cases)
    if after:
        return _claim_first(following(free, after), actor) or _claim_first(free.exclude(in_case_of(after)), actor)
    return _claim_first(free, actor)


def _without_taken(conflicts: QuerySet[Conflict], actor: Actor) -> QuerySet[Conflict]:
    claimed = actor.organisation.conflicts.open().filter(claimed_by__isnull=False, claimed_until__gt=timezone.now())
    if taken := list(claimed.exclude(claimed_by=actor.user).values_list("old", "new", "case")):
        olds, news, cases = zip(*taken, strict=True)
        conflicts = conflicts.exclude(Q(old__in=olds + news) | Q(new__in=olds + news), status=ConflictStatus.OPEN)
        return conflicts.exclude(case__in=set(cases) - {None})
    return conflicts


def _claim_first(conflicts: QuerySet[Conflict], actor: Actor) -> Conflict | None:
    while conflict := conflicts.first():
        if not (conflict.is_open and actor.can_review) or _try_claim(conflict, actor):
            return conflict
    return None


@transaction.atomic
def claim(case: list[Conflict], *, actor: Actor) -> None:
    """Hold these conflicts for a few minutes, and let go of any others. A claim steers "next"; it forbids nothing."""
    if not actor.can_review:
        return
    ids = [conflict.pk for conflict in case if conflict.is_open]
    rows = Conflict.objects.filter(
        Q(claimed_by=actor.user) | Q(_free_for(actor), pk__in=ids, status=ConflictStatus.OPEN)
    )
    # Waiting for a row that a decision is updating could deadlock, and its claim is about to end anyway.
    ours = set(rows.select_for_update(skip_locked=True, no_key=True).values_list("pk", flat=True))
    if others := ours.difference(ids):
        Conflict.objects.filter(pk__in=others).update(claimed_by=None, claimed_until=None)
    if wanted := ours.intersection(ids):
        until = timezone.now() + CLAIM_TIME
        Conflict.objects.filter(pk__in=wanted).open().update(claimed_by=actor.user, claimed_until=until)


def case_of(conflict: Conflict) -> list[Conflict]:
    """The conflict, and then the others of its case. Of a huge one only the newest, which name every memory."""
    others = Conflict.objects.filter(in_case_of(conflict)).exclude(pk=conflict.pk).with_sides().order_by("-number")
    return [conflict, *reversed(others[:MAX_SHOWN])] if conflict.case else [conflict]


def _free_for(actor: Actor) -> Q:
    return Q(claimed_until=None) | Q(claimed_until__lte=timezone.now()) | Q(claimed_by=actor.user)


def _try_claim(conflict: Conflict, actor: Actor) -> bool:
    free = Conflict.objects.open().filter(_free_for(actor), pk=conflict.pk)
    return bool(free.update(claimed_by=actor.user, claimed_until=timezone.now() + CLAIM_TIME))
