"""Advice that follows from when each memory was stated, how surely, on what grounds, and how much of it is disputed."""

from dataclasses import dataclass, replace
from datetime import timedelta

from conflicts.judges.base import Claim, Kind, Recommendation
from memories.confidence import CONFIDENCE_GAP

SPANS = (("year", 365 * 86_400), ("month", 30 * 86_400), ("day", 86_400), ("hour", 3600), ("minute", 60))


@dataclass(frozen=True)
class Advice:
    recommendation: str
    """A judge's `Recommendation`, or "keep_both" where the memories' times call for that."""
    reason: str
    merge_text: str = ""
    partial: bool = False
    """The memory that would lose also states facts that are not in dispute."""


def by_strength(old: Claim, new: Claim) -> Advice | None:
    """Advice to keep the better founded or more confident memory. None if neither clearly is."""
    return _by_grounds(old, new) or _by_confidence(old, new)


def after_reordering(given: Advice, kind: str, old: Claim, new: Claim) -> Advice:
    """What becomes of a judge's advice when a repeat, or its undoing, has made the other memory the later one.

    The loser changes, so pass the result through `sparing_undisputed`.
    """
    if kind == Kind.DUPLICATE or by_strength(old, new):
        return given
    later, earlier = ("new", "old") if new.stated_at >= old.stated_at else ("old", "new")
    news = f"Counting repeats, the {later} memory is now the one that was said last."
    is_merge = given.recommendation == Recommendation.MERGE
    if is_merge and (kind == Kind.CONFLICT or not given.partial):
        return replace(given, reason=f"{news} The suggested text was written before that, so check it.")
    # A partial merge had a winner too, and its text gives that memory's version of the disputed fact.
    if is_merge or given.recommendation == f"keep_{earlier}":
        return Advice(Recommendation(f"keep_{later}"), news)
    return given


def sparing_undisputed(given: Advice, *, old_says_more: bool, new_says_more: bool) -> Advice:
    """Advice that would drop facts that are not in dispute becomes advice to merge."""
    drops_facts = (
        given.partial
        or (given.recommendation in (Recommendation.KEEP_NEW, Recommendation.REMOVE_BOTH) and old_says_more)
        or (given.recommendation in (Recommendation.KEEP_OLD, Recommendation.REMOVE_BOTH) and new_says_more)
    )
    if given.recommendation == Recommendation.MERGE or not drops_facts:
        return given
    reason = given.reason and f"{given.reason} A merge keeps the facts that are not in dispute."
    return Advice(Recommendation.MERGE, reason, given.merge_text, partial=True)


def one_after_another(*texts: str) -> str:
    """What stands in for a merge that nobody has written yet."""
    return "\n".join(text.strip() for text in texts)


def _by_grounds(old: Claim, new: Claim) -> Advice | None:
    if old.provenance == "explicit_statement" and new.provenance == "inferred":
        return Advice(Recommendation.KEEP_OLD, "The old memory was stated outright; the new one is only inferred.")
    if new.provenance == "explicit_statement" and old.provenance == "inferred":
        return Advice(Recommendation.KEEP_NEW, "The new memory was stated outright; the old one is only inferred.")
    return None


def _by_confidence(old: Claim, new: Claim) -> Advice | None:
    if old.confidence - new.confidence >= CONFIDENCE_GAP:
        reason = f"The old memory is more confident: {old.confidence:.0%} against {new.confidence:.0%}."
        return Advice(Recommendation.KEEP_OLD, reason)
    if new.confidence - old.confidence >= CONFIDENCE_GAP:
        reason = f"The new memory is more confident: {new.confidence:.0%} against {old.confidence:.0%}."
        return Advice(Recommendation.KEEP_NEW, reason)
    return None


def describe_gap(delay: timedelta) -> str:
    if not delay:
        return "at the same time"
    direction = "later" if delay > timedelta() else "earlier"
    for unit, seconds in SPANS:
        if count := int(abs(delay.total_seconds()) // seconds):
            return f"{count} {unit}{'s' if count > 1 else ''} {direction}"
    return f"moments {direction}"
