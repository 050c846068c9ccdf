"""`tiebreak evaluate`."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer
from rich.progress import track
from rich.table import Table
from rich.text import Text

from memory_project.cli.display import console, errors
from memory_project.cli.support import fail, on_the_server, print_json

if TYPE_CHECKING:
    from conflicts.judges.base import Judge
    from conflicts.judges.evaluation import Report, Scores
    from conflicts.services.evaluation.figures import StreamFigures
    from memories.embedder import Embedder

T = TypeVar("T")


def evaluate(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            help="JSON lines. A pair has old, new, label (conflict, duplicate or compatible) and kind. "
            "A write has text, stated_at, type, conflicts_with, partly_conflicts_with and stream.",
        ),
    ],
    judge: Annotated[
        str | None, typer.Option(help="local, gemini or openai. By default, the judge that writes use.")
    ] = None,
    leave_out: Annotated[
        list[str] | None, typer.Option(metavar="KIND", help="Skip the pairs of this kind. May be repeated.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Measure a judge on labelled pairs of memories, or on a labelled stream of writes under timestamp_wins."""
    with on_the_server():
        from django.conf import settings

        from conflicts.judges import build_judge
        from conflicts.judges.base import JudgeError
        from conflicts.judges.evaluation import InvalidPairs
        from conflicts.services.evaluation.streams import holds_streams
        from memories.hub import ModelUnavailable

        try:
            measure = _measure_streams if holds_streams(file) else _measure_pairs
            chosen = build_judge(judge or settings.JUDGE)
            figures, table = measure(chosen, file, leave_out or [])
        except (InvalidPairs, JudgeError, ModelUnavailable) as error:
            fail(str(error))
    if as_json:
        print_json({"judge": chosen.label, **figures})
    else:
        console.print(table)


def _measure_pairs(judge: "Judge", path: Path, leave_out: list[str]) -> tuple[dict[str, object], Table]:
    from conflicts.judges.evaluation import judge_pairs, read_pairs, summarise, without_kinds

    labelled = without_kinds(read_pairs(path), leave_out)
    judge.prepare()
    report = summarise(list(judge_pairs(judge, _embedder(), _tracked(labelled, "Judging"))))
    return asdict(report), _pairs_table(judge.label, report)


def _measure_streams(judge: "Judge", path: Path, leave_out: list[str]) -> tuple[dict[str, object], Table]:
    from conflicts.judges.evaluation import InvalidPairs
    from conflicts.services.evaluation.figures import count
    from conflicts.services.evaluation.replay import replay
    from conflicts.services.evaluation.streams import read_streams

    if leave_out:
        raise InvalidPairs(f"--leave-out is for pairs, and {path} holds a stream.")
    streams = read_streams(path)
    judge.prepare()
    figures = count(
        [
            list(replay(judge, _embedder(), _tracked(writes, f"Stream {number} of {len(streams)}")))
            for number, writes in enumerate(streams, start=1)
        ]
    )
    return asdict(figures), _streams_table(judge.label, figures)


def _embedder() -> "Embedder":
    from django.conf import settings

    from memories.embedder import load_embedder

    return load_embedder(settings.EMBEDDING_MODEL)


def _tracked(items: Sequence[T], description: str) -> Iterable[T]:
    return track(items, description, console=errors, transient=True, disable=not errors.is_terminal)


def _streams_table(judge: str, figures: "StreamFigures") -> Table:
    table = Table(title=Text(judge), box=None, show_header=False, pad_edge=False)
    for row in figures.described():
        table.add_row(*row)
    return table


def _pairs_table(judge: str, report: "Report") -> Table:
    caption = "P is precision, R recall, and False the number of false alarms."
    if report.unsupported:
        caption += f" Pairs in a language that the judge cannot read: {report.unsupported}."
    table = Table(title=Text(judge), caption=caption, box=None, collapse_padding=True, pad_edge=False)
    table.add_column("Kind", overflow="fold")
    for heading in ("Pairs", "High\nP", "R", "F1", "False", "+Medium\nP", "R", "F1", "False"):
        table.add_column(heading, justify="right", no_wrap=True)
    for kind, scores in report.by_kind.items():
        table.add_row(Text("".join(filter(str.isprintable, kind))), *_cells(scores))
    table.add_row("All", *_cells(report.overall), style="bold")
    return table


def _cells(scores: "Scores") -> list[str]:
    cells = [str(scores.pairs)]
    for score in (scores.high, scores.high_or_medium):
        cells += ["-" if ratio is None else f"{ratio:.3f}" for ratio in (score.precision, score.recall, score.f1)]
        cells.append(str(score.false_alarms))
    return cells
