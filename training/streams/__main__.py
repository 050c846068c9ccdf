"""Streams to measure a judge on: `python -m training.streams test`."""

import json
from typing import Annotated

import typer

from training.streams import FOLDER, stream_rows

SPLITS = sorted({path.parent.name for path in FOLDER.glob("*/*.txt")})


def main(split: Annotated[str, typer.Argument(help=f"One of {', '.join(SPLITS)}.")]) -> None:
    """Print a split's streams in the format that `tiebreak evaluate` reads."""
    if split not in SPLITS:
        raise typer.BadParameter(f"The splits are {', '.join(SPLITS)}.")
    for row in stream_rows(split):
        print(json.dumps(row))


if __name__ == "__main__":
    typer.run(main)
