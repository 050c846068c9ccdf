"""Recommends what to do about one of the local judge's findings."""

from conflicts.judges.advice import Advice, by_strength, describe_gap
from conflicts.judges.base import Claim, Kind, Recommendation
from conflicts.judges.local.pairing import PassagePair, is_long

DOUBTFUL = 0.35
MAX_MERGE_CHARACTERS = 10_000


def advise(kind: Kind, old: Claim, new: Claim, pair: PassagePair) -> Advice:
    if kind == Kind.DUPLICATE:
        gap = describe_gap(new.stated_at - old.stated_at)
        return Advice(Recommendation.KEEP_OLD, f"The new memory, stated {gap}, adds nothing to the old one.")
    if max(old.confidence, new.confidence) < DOUBTFUL:
        confidences = f"{old.confidence:.0%} and {new.confidence:.0%}"
        return Advice(Recommendation.REMOVE_BOTH, f"Neither is sure enough to keep: confidence is {confidences}.")
    if advice := by_strength(old, new):
        return _sparing_the_rest(advice, old, new, pair)
    merged = f"{old.content.strip()}\n{new.content.strip()}"
    if kind == Kind.CONFLICT and len(merged) <= MAX_MERGE_CHARACTERS:
        gap = describe_gap(new.stated_at - old.stated_at)
        reason = f"The new memory, stated {gap}, does not withdraw the old one. One memory should say which prevails."
        return Advice(Recommendation.MERGE, reason, merged)
    return _sparing_the_rest(_by_time(kind, old, new), old, new, pair)


def _by_time(kind: Kind, old: Claim, new: Claim) -> Advice:
    gap = describe_gap(new.stated_at - old.stated_at)
    if new.stated_at < old.stated_at:
        return Advice(Recommendation.KEEP_OLD, f"The new memory arrived last but was stated {gap}, so it is history.")
    if kind == Kind.UPDATE:
        return Advice(Recommendation.KEEP_NEW, f"The new memory was stated {gap} and reports a change.")
    confidences = f"{new.confidence:.0%} against {old.confidence:.0%}"
    return Advice(Recommendation.KEEP_NEW, f"The new memory was stated {gap}, with similar confidence ({confidences}).")


def _sparing_the_rest(advice: Advice, old: Claim, new: Claim, pair: PassagePair) -> Advice:
    """A short memory that beats one sentence of a long one should replace that sentence, not the whole."""
    old_wins = advice.recommendation == Recommendation.KEEP_OLD
    winner, loser, sentence = (old, new, pair.new.text) if old_wins else (new, old, pair.old.text)
    if is_long(winner.content) or not is_long(loser.content) or sentence not in loser.content:
        return advice
    merged = loser.content.replace(sentence, winner.content.strip())
    if len(merged) > MAX_MERGE_CHARACTERS:
        return advice
    return Advice(Recommendation.MERGE, f"{advice.reason} The rest of the longer memory is not in dispute.", merged)
