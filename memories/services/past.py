"""Looks at other times: what the store held then (`as_of`), and what was true then (`valid_at`)."""

from datetime import datetime

from django.db.models import BooleanField, Case, DateTimeField, Exists, F, OuterRef, Q, QuerySet, Subquery, When
from django.db.models.functions import Coalesce
from django.db.models.lookups import GreaterThan

from memories import period
from memories.models import Change, MemoryQuerySet, Status
from memories.models.decision import stands
from memories.models.state import LIVE


def recallable(
    memories: MemoryQuerySet, *, as_of: datetime | None = None, valid_at: datetime | None = None
) -> MemoryQuerySet:
    """Those that are true at `valid_at`, by what was known at `as_of`. With neither, that is now."""
    if not valid_at:
        return (
            _logged_as(memories, as_of, _having(Status.ACTIVE, as_of) & period.valid_at(as_of, "_after"))
            if as_of
            else memories.current()
        )
    changes = Change.objects.filter(decision__created_at__lte=as_of) if as_of else Change.objects.all()
    if as_of:
        memories = _logged_as(memories, as_of, _true_at(valid_at, changes, suffix="_after", memory="memory"))
    else:
        memories = memories.filter(_true_at(valid_at, changes, suffix="", memory="pk"))
    # A held write that was replaced was never accepted as true.
    own = changes.filter(memory=OuterRef("pk"))
    memories = memories.exclude(
        Exists(own.filter(status_after=Status.HELD)), ~Exists(own.filter(status_after=Status.ACTIVE))
    )
    # A memory that took another's place, and does not say from when it holds, begins when it was stated.
    replacements = changes.filter(memory__superseded_by=OuterRef("pk"), status_after=Status.SUPERSEDED)
    return memories.exclude(Exists(replacements), ~_was_over_when_said(), valid_from=None, stated_at__gt=valid_at)


def listed_at(
    memories: MemoryQuerySet, *, as_of: datetime | None, valid_at: datetime | None, status: str = ""
) -> MemoryQuerySet:
    """For lists, which unlike recall show every status and period unless a time narrows them.

    With `as_of`, they are those that had `status` then. Without it, the list's own filter sees to the status.
    """
    if valid_at:
        memories = recallable(memories, as_of=as_of, valid_at=valid_at)
    if as_of and (status or not valid_at):
        memories = _logged_as(memories, as_of, _having(status or Status.ACTIVE, as_of))
    return memories


def _logged_as(memories: MemoryQuerySet, moment: datetime, condition: Q) -> MemoryQuerySet:
    """Those whose last change up to `moment` meets the condition. Erasure reaches into the past too."""
    changes = Change.objects.filter(memory=OuterRef("pk"), decision__created_at__lte=moment)
    held = Subquery(changes.order_by("-decision__number").values(held=condition)[:1], output_field=BooleanField())
    return memories.filter(held, created_at__lte=moment).exclude(status=Status.ERASED)


def _having(status: str, moment: datetime) -> Q:
    """A memory expires on time, although the log says so only after the next sweep."""
    lapsed = Q(status_after__in=LIVE, expires_at_after__isnull=False, expires_at_after__lte=moment)
    return Q(status_after=status) | lapsed if status == Status.EXPIRED else Q(status_after=status) & ~lapsed


def _was_over_when_said(through: str = "") -> Q:
    """See `Memory.takes_over_at`."""
    return Q((f"{through}valid_to__isnull", False), (f"{through}valid_to__lte", F(f"{through}stated_at")))


def _true_at(moment: datetime, known: QuerySet[Change], *, suffix: str, memory: str) -> Q:
    """For memories, or with a `suffix` for their changes: it is active, or had yet to be replaced or to expire."""
    status, successor = f"status{suffix}", f"superseded_by{suffix}"
    said = Case(
        When(_was_over_when_said(f"{successor}__"), then=None),
        default=f"{successor}__stated_at",
        output_field=DateTimeField(),
    )
    successor_begins = Coalesce(f"{successor}__valid_from", said)
    expiries = known.filter(stands("decision"), status_before=Status.ACTIVE, status_after=Status.EXPIRED)
    expired_later = Exists(expiries.filter(memory=OuterRef(memory), decision__created_at__gt=moment))
    in_use = (
        Q((status, Status.ACTIVE))
        | Q(GreaterThan(successor_begins, moment), (status, Status.SUPERSEDED))
        | Q(expired_later, (status, Status.EXPIRED))
    )
    return in_use & period.valid_at(moment, suffix) & ~Q((f"expires_at{suffix}__lte", moment))
