import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.progress import track
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    from conflicts.judges.evaluation import Report, Scores


def evaluate(
    pairs: Annotated[
        Path, typer.Argument(help="JSON lines with old, new, label (conflict, duplicate or compatible) and kind.")
    ],
    judge: Annotated[
        str | None, typer.Option(help="local, gemini or openai. By default, the judge that writes use.")
    ] = None,
    leave_out: Annotated[
        list[str] | None, typer.Option(metavar="KIND", help="Skip the pairs of this kind. May be repeated.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Measure a judge's precision and recall on labelled pairs of memories."""
    # Imported here, so that the other commands start without the model libraries.
    from django.conf import settings
    from django.core.exceptions import ImproperlyConfigured

    from conflicts.judges import build_judge
    from conflicts.judges.base import JudgeError
    from conflicts.judges.evaluation import InvalidPairs, judge_pairs, read_pairs, summarise, without_kinds
    from memories.embedder import load_embedder
    from memories.hub import ModelUnavailable

    errors = Console(stderr=True)
    try:
        labelled = without_kinds(read_pairs(pairs), leave_out or [])
        chosen = build_judge(judge or settings.JUDGE)
        chosen.prepare()
        progress = track(labelled, "Judging", console=errors, transient=True, disable=not errors.is_terminal)
        report = summarise(list(judge_pairs(chosen, load_embedder(settings.EMBEDDING_MODEL), progress)))
    except (InvalidPairs, ImproperlyConfigured, JudgeError, ModelUnavailable) as error:
        errors.print(Text(str(error), style="red"), soft_wrap=True)
        raise typer.Exit(1) from error
    if as_json:
        typer.echo(json.dumps({"judge": chosen.label, **asdict(report)}, indent=2))
    else:
        Console().print(_table(chosen.label, report))


def _table(judge: str, report: "Report") -> Table:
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
