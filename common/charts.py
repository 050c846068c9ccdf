"""Geometry for the small SVG charts in templates/parts. Lengths are percentages, so that charts fit any width."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Bar:
    label: str
    count: int
    share: float
    url: str = ""


def bars(counts: Sequence[tuple[str, int]], urls: Sequence[str] = ()) -> list[Bar]:
    """Horizontal bars, the longest filling the width."""
    most = max((count for _, count in counts), default=0) or 1
    return [
        Bar(label, count, round(100 * count / most, 1), urls[n] if urls else "")
        for n, (label, count) in enumerate(counts)
    ]


@dataclass(frozen=True)
class Column:
    label: str
    series: int
    count: int
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class ColumnChart:
    columns: list[Column]
    top: int


def paired_columns(rows: Sequence[tuple[str, int, int]]) -> ColumnChart:
    """Two columns side by side for each row."""
    most = max((count for _, *counts in rows for count in counts), default=0)
    top = max(2, most + most % 2)  # Even, so that the middle grid line is a whole number.
    slot = 100 / len(rows)
    columns = [
        Column(
            label,
            series,
            count,
            x=round(slot * (n + 0.12 + 0.39 * series), 2),
            y=round(100 - 100 * count / top, 2),
            width=round(slot * 0.37, 2),
            height=round(100 * count / top, 2),
        )
        for n, (label, *counts) in enumerate(rows)
        for series, count in enumerate(counts)
        if count
    ]
    return ColumnChart(columns, top)
