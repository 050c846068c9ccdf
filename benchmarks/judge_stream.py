"""Replays streams under timestamp_wins with this judge and another, in turn, so that their times can be compared.

FILE holds streams as `tiebreak evaluate` reads them, or is a text file with one memory a line, all true together.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, Annotated, cast

import django
import typer
from platformdirs import user_cache_path

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memory_project.settings")
django.setup()

from conflicts.judges.base import Candidate, Claim, Judge, UnsupportedLanguage, Verdict
from conflicts.judges.local import LocalJudge
from conflicts.services.evaluation.figures import count
from conflicts.services.evaluation.replay import Check, replay
from conflicts.services.evaluation.streams import Write, read_streams
from memories.embedder import load_embedder
from training.untuned import UntunedJudge

SERVE = """
import pickle, sys, django
django.setup()
from conflicts.judges import build_judge
from conflicts.judges.base import UnsupportedLanguage

judge = build_judge("local")
judge.prepare()
answer = judge.label
while True:
    pickle.dump(answer, sys.stdout.buffer)
    sys.stdout.flush()
    try:
        answer = judge.compare(*pickle.load(sys.stdin.buffer))
    except UnsupportedLanguage as error:
        answer = error
    except EOFError:
        break
"""


class OtherCheckout:
    """The local judge of another checkout, in a process of its own."""

    def __init__(self, folder: Path) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-c", SERVE], cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self._questions, self._answers = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)
        self.label = pickle.load(self._answers)

    def prepare(self) -> None:
        pass

    def compare(self, new: Claim, candidates: Sequence[Candidate]) -> Verdict:
        pickle.dump((new, candidates), self._questions)
        self._questions.flush()
        answer: Verdict | UnsupportedLanguage = pickle.load(self._answers)
        if isinstance(answer, UnsupportedLanguage):
            raise answer
        return answer


def main(
    file: Path,
    release: Annotated[Path | None, typer.Option(help="Also replay with the judge of this checkout.")] = None,
    untuned: Annotated[bool, typer.Option(help="Also replay with the reader's base model, as published.")] = False,
    limit: Annotated[int | None, typer.Option(help="Stop each stream after this many writes.")] = None,
    untyped: Annotated[bool, typer.Option(help="Give every write the default type.")] = False,
    float32: Annotated[bool, typer.Option(help="Do not quantise the models.")] = False,
    unscreened: Annotated[bool, typer.Option(help="Read all ten candidates with the large model.")] = False,
    verbose: Annotated[bool, typer.Option(help="Print each false alarm and each miss.")] = False,
) -> None:
    if file.suffix == ".txt":
        streams = [[Write(line) for line in file.read_text(encoding="utf-8").splitlines() if line.strip()]]
    else:
        streams = read_streams(file)
    own = LocalJudge(cache_dir=user_cache_path("tiebreak") / "models", int8=not float32, screened=not unscreened)
    judges: list[Judge] = [own, *([OtherCheckout(release)] if release else [])]
    judges += [UntunedJudge()] if untuned else []
    replayed: list[list[list[Check]]] = [[] for _ in judges]
    for writes in streams:
        writes = [replace(write, type=Write.type) if untyped else write for write in writes[:limit]]
        for judge, checks in zip(judges, replayed, strict=True):
            judge.prepare()
            checks.append(list(replay(judge, load_embedder(), writes)))
    for judge, checks in zip(judges, replayed, strict=True):
        print(judge.label, *(f"  {name}: {figure}" for name, figure in count(checks).described()), sep="\n")
    for stream in replayed[0] if verbose else []:
        _print_errors(stream)


def _print_errors(checks: Sequence[Check]) -> None:
    for check in checks:
        for other in sorted(check.write.rivals ^ check.findings.keys()):
            found = check.findings.get(other)
            verdict = f"false {found.severity} {found.probability:.2f}" if found else "missed"
            print(f"{verdict}: {checks[other].write.text} | {check.write.text}")


if __name__ == "__main__":
    typer.run(main)
