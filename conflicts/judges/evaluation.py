"""Measures a judge on labelled pairs, giving it each pair just as a write would."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, TypeVar

from conflicts.judges.base import Candidate, Claim, Finding, Judge, JudgeError, Severity, UnsupportedLanguage
from memories.embedder import Embedder
from memories.passages import split_passages

LABELS = ("conflict", "duplicate", "compatible")
LEVELS = {"high": {Severity.HIGH}, "high_or_medium": {Severity.HIGH, Severity.MEDIUM}}
EARLIER = datetime(2026, 1, 1, tzinfo=UTC)
LATER = EARLIER + timedelta(hours=1)

Row = dict[str, Any]
T = TypeVar("T")


class InvalidPairs(Exception):
    pass


@dataclass(frozen=True)
class LabelledPair:
    old: str
    new: str
    label: str
    kind: str = "unspecified"


@dataclass(frozen=True)
class Outcome:
    pair: LabelledPair
    finding: Finding | None
    unsupported: bool = False

    def is_flagged(self, severities: set[Severity]) -> bool:
        return self.finding is not None and self.finding.severity in severities


@dataclass(frozen=True)
class Score:
    """A ratio is None where there is nothing to divide by, as for recall on a kind with no conflicts."""

    found: int
    missed: int
    false_alarms: int
    precision: float | None
    recall: float | None
    f1: float | None


@dataclass(frozen=True)
class Scores:
    pairs: int
    high: Score
    high_or_medium: Score


@dataclass(frozen=True)
class Report:
    overall: Scores
    by_kind: dict[str, Scores]
    unsupported: int
    """Pairs in a language that the judge cannot read. They count as not flagged."""


def read_rows(path: Path, parse: Callable[[Row], T]) -> list[T]:
    """Parses each line of a JSON lines file, and names the line that `parse` refuses."""
    try:
        lines = path.read_bytes().splitlines()
    except OSError as error:
        raise InvalidPairs(f"Could not read {path}: {error.strerror}.") from error
    rows = []
    for number, line in enumerate(lines, start=1):
        try:
            if line.strip():
                rows.append(parse(_decode(line)))
        except InvalidPairs as error:
            raise InvalidPairs(f"{path}, line {number}: {error}") from error
    if not rows:
        raise InvalidPairs(f"{path} holds no pairs and no stream.")
    return rows


def read_pairs(path: Path) -> list[LabelledPair]:
    return read_rows(path, _parse)


def text_in(row: Row, key: str, default: str = "") -> str:
    text = row.get(key, default)
    if not isinstance(text, str) or not text.strip():
        raise InvalidPairs(f"`{key}` must be text that is not empty.")
    return text


def _decode(line: bytes) -> Row:
    try:
        row = json.loads(line.decode("utf-8-sig"))
        json.dumps(row, ensure_ascii=False).encode()  # Fails on an escape that stands for half a character.
    except UnicodeError as error:
        raise InvalidPairs("the text is not valid UTF-8.") from error
    except (ValueError, RecursionError) as error:
        raise InvalidPairs("this is not valid JSON.") from error
    if not isinstance(row, dict):
        raise InvalidPairs("expected an object: a pair with `old`, `new` and `label`, or a write with `text`.")
    return row


def _parse(row: Row) -> LabelledPair:
    old, new, kind = text_in(row, "old"), text_in(row, "new"), text_in(row, "kind", LabelledPair.kind)
    if row.get("label") not in LABELS:
        raise InvalidPairs(f"`label` must be one of {', '.join(LABELS)}.")
    return LabelledPair(old, new, row["label"], kind)


def without_kinds(pairs: Sequence[LabelledPair], kinds: Iterable[str]) -> list[LabelledPair]:
    left_out = set(kinds)
    if unknown := left_out - {pair.kind for pair in pairs}:
        raise InvalidPairs(f"No pair is of the kind {min(unknown)}, so it cannot be left out.")
    if kept := [pair for pair in pairs if pair.kind not in left_out]:
        return kept
    raise InvalidPairs("Every pair was left out.")


def judge_pairs(judge: Judge, embedder: Embedder, pairs: Iterable[LabelledPair]) -> Iterator[Outcome]:
    for pair in pairs:
        old_vectors, new_vectors = (embedder.embed(split_passages(text)) for text in (pair.old, pair.new))
        candidate = Candidate(Claim(pair.old, EARLIER), float((old_vectors @ new_vectors.T).max()))
        findings = findings_of(judge, Claim(pair.new, LATER), [candidate])
        yield Outcome(pair, next(iter(findings or ()), None), unsupported=findings is None)


def findings_of(judge: Judge, new: Claim, candidates: Sequence[Candidate]) -> Sequence[Finding] | None:
    """The judge's own findings, or None if it cannot read the new memory."""
    try:
        verdict = judge.compare(new, candidates)
    except UnsupportedLanguage:
        return None
    if verdict.degraded:
        raise JudgeError(f"{judge.label} failed and its fallback answered, so the figures would mix two judges.")
    return verdict.findings


def summarise(outcomes: Sequence[Outcome]) -> Report:
    kinds = sorted({outcome.pair.kind for outcome in outcomes})
    return Report(
        overall=_scores(outcomes),
        by_kind={kind: _scores([outcome for outcome in outcomes if outcome.pair.kind == kind]) for kind in kinds},
        unsupported=sum(outcome.unsupported for outcome in outcomes),
    )


def _scores(outcomes: Sequence[Outcome]) -> Scores:
    return Scores(len(outcomes), **{level: _score(outcomes, severities) for level, severities in LEVELS.items()})


def _score(outcomes: Sequence[Outcome], severities: set[Severity]) -> Score:
    results = [(outcome.pair.label == "conflict", outcome.is_flagged(severities)) for outcome in outcomes]
    found, missed, false_alarms = (results.count(result) for result in ((True, True), (True, False), (False, True)))
    return Score(
        found=found,
        missed=missed,
        false_alarms=false_alarms,
        precision=_ratio(found, found + false_alarms),
        recall=_ratio(found, found + missed),
        f1=_ratio(2 * found, 2 * found + missed + false_alarms),
    )


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
