"""Turns what the reader made of two memories into a finding."""

from dataclasses import replace

from conflicts.judges.base import Claim, Finding, Kind, Recommendation, Severity
from conflicts.judges.local.adapter import Calibration
from conflicts.judges.local.advice import advise
from conflicts.judges.local.cascade import Reading
from conflicts.judges.local.days import may_differ_by_time_zone
from conflicts.judges.local.explanation import explain
from conflicts.judges.local.pairing import Passage, PassagePair, has_other_passages, is_long
from conflicts.judges.local.spans import Marks, disputed_span


def finding_for(
    index: int, old: Claim, new: Claim, pair: PassagePair, reading: Reading, calibration: Calibration
) -> Finding | None:
    scores, old_span, new_span = reading.scores, "", ""
    passages = replace(old, content=pair.old.text), replace(new, content=pair.new.text)
    if scores.clash >= calibration.medium:
        kind, probability = scores.kind, scores.clash
        is_sure = probability >= calibration.high and not may_differ_by_time_zone(*passages)
        severity = Severity.HIGH if is_sure else Severity.MEDIUM
        old_marks, new_marks = reversed(reading.marks) if new.stated_at < old.stated_at else reading.marks
        old_span = _span(old, pair.old, old_marks, beside=new, threshold=calibration.partial)
        new_span = _span(new, pair.new, new_marks, beside=old, threshold=calibration.partial)
    elif scores.duplicate >= calibration.duplicate and passages == (old, new):  # One sentence is not the whole.
        kind, probability, severity = Kind.DUPLICATE, scores.duplicate, Severity.LOW
    else:
        return None
    explanation = explain(kind, *passages, old_span=old_span, new_span=new_span)
    advice = advise(kind, old, new, old_span=old_span, new_span=new_span)
    return Finding(
        index=index,
        kind=kind,
        severity=severity,
        probability=probability,
        title=explanation.title,
        description=explanation.description,
        recommendation=Recommendation(advice.recommendation),
        reason=advice.reason,
        merge_text=advice.merge_text,
        partial=advice.partial,
        old_span=old_span,
        new_span=new_span,
    )


def _span(claim: Claim, passage: Passage, marks: Marks, *, beside: Claim, threshold: float) -> str:
    """What is in dispute, if the claim also states something else. The reader saw only one sentence of a long one."""
    is_partial = marks.partial >= threshold
    if not is_long(claim.content):
        return disputed_span(passage.text, marks.disputed) if is_partial else ""
    # The memory's opening was read before the sentence, and may be all that is not in dispute.
    own = marks.disputed[len(passage.in_context.split()) - len(passage.text.split()) :]
    if is_partial and min(own, default=1) < 0.5 and (span := disputed_span(passage.text, own)):
        return span
    return passage.text if is_partial or has_other_passages(claim.content, beside=beside.content) else ""
