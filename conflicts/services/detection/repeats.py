"""Finds the memory that a write only says again."""

from dataclasses import dataclass

from accounts.actors import AUTOMATIC
from conflicts.models import Conflict
from conflicts.services.detection.pairs import standing_clashes
from conflicts.services.detection.replacing import find_target, may_share_key
from memories import access
from memories.models import CheckState, Decision, Memory, Status
from policies.triage import Triage


@dataclass(frozen=True)
class Twin:
    """A memory with the write's text and reach, whose answer holds for the write too."""

    memory: Memory
    blocked_by: Decision | None = None


def find_twin(write: Memory, triage: Triage) -> Twin | None:
    if write.has_lapsed:  # It must not make another memory seem more recent.
        return None
    same_text = Memory.objects.saying(write.content).filter(organisation=write.organisation_id)
    if not same_text.exists():  # As for most writes, and this is the cheaper question.
        return None
    twins = same_text.filter(access.in_place_of(write))
    twins = twins.filter(status__in=[Status.ACTIVE, Status.HELD, Status.REMOVED]).unexpired()
    for twin in sorted(twins.order_by("-created_at"), key=lambda twin: not twin.is_active):
        if _asks_for_more(write, twin) or not may_share_key(write, twin) or _is_about_another_time(write, twin):
            continue
        if twin.is_active:
            return Twin(twin)
        # A write that would be let through is not stopped by someone else's failed attempt.
        is_unreadable = twin.check_state == CheckState.UNSUPPORTED and triage.rule_for_unreadable(write)
        if is_unreadable or triage.may_block(write):
            decision = _write_of(twin) if twin.is_held else _rejection_of(twin)
            if decision and (is_unreadable or not _rules_let_through(write, twin, decision, triage)):
                return Twin(twin, blocked_by=decision)
    return None


def _rules_let_through(write: Memory, twin: Memory, blocked_by: Decision, triage: Triage) -> bool:
    """Whether the write passes where its twin was stopped, since rules go by who writes. A reviewer's no stands."""
    if not triage.rules or not (twin.is_held or blocked_by.actor_kind in AUTOMATIC):
        return False
    clashes = standing_clashes(twin, Conflict.objects.involving([twin]).high().with_sides())
    return bool(clashes) and not triage.decide(write, clashes).is_blocked


def _is_about_another_time(write: Memory, twin: Memory) -> bool:
    """Whether the same words are said of another day or period, and so are another fact."""
    if (write.event_day or twin.event_day) and write.stated_on != twin.stated_on:
        return True
    if write.valid_from != twin.valid_from if write.valid_from else twin.is_yet_to_begin:
        return True
    if write.valid_to or not twin.valid_to:
        return write.valid_to != twin.valid_to
    # A decision that ended the twin knew of a later version, which the write's author may not.
    was_written_with_end = twin.changes.filter(status_before="", valid_to_after__isnull=False).exists()
    return was_written_with_end or (twin.has_ended and not write.valid_from)


def _asks_for_more(write: Memory, twin: Memory) -> bool:
    """Whether the write would also replace something: a memory that is still there, or the twin's metadata."""
    target = find_target(write)
    has_other_metadata = bool(write.metadata) and write.metadata != twin.metadata
    if target == twin or (has_other_metadata and write.fact_key and twin.is_live):
        return has_other_metadata
    return target is not None and target.pk != twin.supersedes_id


def _write_of(memory: Memory) -> Decision:
    return memory.changes.select_related("decision").get(status_before="").decision


def _rejection_of(memory: Memory) -> Decision | None:
    """The decision that removed `memory` in favour of one that still stands."""
    for conflict in Conflict.objects.involving([memory]).with_sides():
        ruling, rival = conflict.ruling, conflict.other_side(memory)
        if ruling and conflict.side_kept_by(ruling.choice) == rival and rival.is_active and not rival.has_lapsed:
            return ruling.decision
    return None
