"""Counts what a judge got right and wrong in replayed streams."""

import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from conflicts.judges.base import Kind, Severity
from conflicts.services.evaluation.replay import Check


@dataclass(frozen=True)
class StreamFigures:
    p50_milliseconds: int
    p95_milliseconds: int
    writes: int
    unsupported: int = 0
    wrongly_retired: int = 0
    """Memories that were retired while all or a part of them was true."""
    retired_while_partly_true: int = 0
    planted: int = 0
    """Labelled conflicts, less those with a memory that had rightly been retired by then."""
    found_high: int = 0
    found_medium: int = 0
    false_high: int = 0
    false_medium: int = 0
    duplicates: int = 0
    """Findings of that kind, which a stream does not label."""
    planted_partial: int = 0
    found_partial: int = 0
    found_whole: int = 0
    """Conflicts that were found as `high` and are not labelled partial."""
    false_partial: int = 0

    def described(self) -> list[tuple[str, str]]:
        return [
            ("Writes", f"{self.writes}, of which the judge could not read {self.unsupported}"),
            ("Wrongly retired", self._rate(self.wrongly_retired)),
            ("  of which partly outdated", str(self.retired_while_partly_true)),
            ("Conflicts found as high", _share(self.found_high, self.planted)),
            ("  as high or medium", _share(self.found_high + self.found_medium, self.planted)),
            ("False high", self._rate(self.false_high)),
            ("False medium", self._rate(self.false_medium)),
            ("Called duplicates", self._rate(self.duplicates)),
            ("Partial conflicts found as such", _share(self.found_partial, self.planted_partial)),
            ("Whole conflicts called partial", _share(self.false_partial, self.found_whole)),
            ("Judging a write", f"p50 {self.p50_milliseconds} ms, p95 {self.p95_milliseconds} ms"),
        ]

    def _rate(self, count: int) -> str:
        return f"{count}, or {100 * count / self.writes:.2f} per 100 writes"


def count(streams: Sequence[Sequence[Check]]) -> StreamFigures:
    totals: Counter[str] = Counter()
    for checks in streams:
        for counts in _counts(checks):
            totals.update(counts)
    times = sorted(check.milliseconds for checks in streams for check in checks)
    return StreamFigures(round(statistics.median(times)), round(times[int(0.95 * len(times))]), **totals)


def _counts(checks: Sequence[Check]) -> Iterator[dict[str, int]]:
    outdated: set[int] = set()
    rightly_retired: set[int] = set()
    for place, check in enumerate(checks):
        write = check.write
        planted = write.rivals - rightly_retired
        outdated |= {place if checks[n].write.stated_at > write.stated_at else n for n in write.conflicts_with}
        rightly_retired |= check.retired & outdated
        clashes = {other: finding for other, finding in check.findings.items() if finding.kind != Kind.DUPLICATE}
        high, medium = (
            {other for other, finding in clashes.items() if finding.severity == severity}
            for severity in (Severity.HIGH, Severity.MEDIUM)
        )
        partial = {other for other in high if clashes[other].partial}
        yield {
            "writes": 1,
            "unsupported": int(check.unsupported),
            "wrongly_retired": len(check.retired - outdated),
            "retired_while_partly_true": len((check.retired - outdated) & write.partly_conflicts_with),
            "planted": len(planted),
            "found_high": len(high & planted),
            "found_medium": len(medium & planted),
            "false_high": len(high - planted),
            "false_medium": len(medium - planted),
            "duplicates": len(check.findings) - len(clashes),
            "planted_partial": len(planted & write.partly_conflicts_with),
            "found_partial": len(partial & write.partly_conflicts_with),
            "found_whole": len(high & write.conflicts_with),
            "false_partial": len(partial & write.conflicts_with),
        }


def _share(part: int, whole: int) -> str:
    return f"{part} of {whole}" + (f", or {part / whole:.1%}" if whole else "")
