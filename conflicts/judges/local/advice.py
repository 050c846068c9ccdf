"""Recommends what to do about one of the local judge's findings."""

from datetime import timedelta

from conflicts.judges.advice import Advice, by_strength, describe_gap, one_after_another
from conflicts.judges.base import Claim, Kind, Recommendation
from conflicts.judges.local.merging import MAX_MERGE, merged

DOUBTFUL = 0.35
ONE_IMPORT = timedelta(minutes=1)


def advise(kind: Kind, old: Claim, new: Claim, *, old_span: str = "", new_span: str = "") -> Advice:
    """Which memory to keep, or how to merge them. A span is the disputed part of one that states other facts too."""
    gap = describe_gap(new.stated_at - old.stated_at)
    if kind == Kind.DUPLICATE:
        return Advice(Recommendation.KEEP_OLD, f"The new memory, stated {gap}, adds nothing to the old one.")
    advice = by_strength(old, new) or _by_time(kind, old, new)
    both = one_after_another(old.content, new.content)
    winner, loser, span = (
        (new, old, old_span) if advice.recommendation == Recommendation.KEEP_NEW else (old, new, new_span)
    )
    if span:
        text = merged(loser.content, span, winner.content) or both
        reason = f"{advice.reason} The rest of the {'old' if loser is old else 'new'} memory is not in dispute."
        return Advice(Recommendation.MERGE, reason, text if len(text) <= MAX_MERGE else "", partial=True)
    if max(old.confidence, new.confidence) < DOUBTFUL:
        confidences = f"{old.confidence:.0%} and {new.confidence:.0%}"
        return Advice(Recommendation.REMOVE_BOTH, f"Neither is sure enough to keep: confidence is {confidences}.")
    if kind == Kind.CONFLICT and not by_strength(old, new) and len(both) <= MAX_MERGE:
        reason = f"The new memory, stated {gap}, does not withdraw the old one. One memory should say which prevails."
        return Advice(Recommendation.MERGE, reason, both)
    return advice


def _by_time(kind: Kind, old: Claim, new: Claim) -> Advice:
    gap = describe_gap(new.stated_at - old.stated_at)
    if new.stated_at < old.stated_at:
        return Advice(Recommendation.KEEP_OLD, f"The new memory arrived last but was stated {gap}, so it is history.")
    if kind == Kind.UPDATE:
        return Advice(Recommendation.KEEP_NEW, f"The new memory was stated {gap} and reports a change.")
    if old.provenance == new.provenance == "imported" and new.stated_at - old.stated_at < ONE_IMPORT:
        reason = "They were imported together, and the new one only came later in the files. Check which holds."
        return Advice(Recommendation.KEEP_NEW, reason)
    confidences = f"{new.confidence:.0%} against {old.confidence:.0%}"
    return Advice(Recommendation.KEEP_NEW, f"The new memory was stated {gap}, with similar confidence ({confidences}).")
