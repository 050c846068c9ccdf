"""Pairs to measure a judge on: `python -m training.pairs test [grid]`."""

import json
from typing import Annotated, Literal

import typer

from training.families import CLASHES, load_families
from training.grid import Grid

GRID_PAIRS = 1000


def measuring_pairs(split: str) -> list[dict[str, str]]:
    """Each family's `says` against each of its other lines."""
    return [
        _row(family.says, text, relation, family.register)
        for family in load_families(split)
        for text, relation in family.against_says()
    ]


def grid_pairs(split: str) -> list[dict[str, str]]:
    """Plain clashes and their look-alikes, in turn."""
    grid = Grid(split, seed=0)
    examples = (example for _ in range(GRID_PAIRS) for example in (grid.clash(), grid.look_alike()))
    return [_row(example.old.text, example.new.text, example.relation, example.source) for example in examples]


def _row(old: str, new: str, relation: str, kind: str) -> dict[str, str]:
    return {"old": old, "new": new, "label": "conflict" if relation in CLASHES else relation, "kind": kind}


def main(
    split: Literal["train", "validation", "test"],
    source: Annotated[Literal["families", "grid"], typer.Argument(help="Where the pairs come from.")] = "families",
) -> None:
    """Print a split's pairs in the format that `tiebreak evaluate` reads."""
    for row in (grid_pairs if source == "grid" else measuring_pairs)(split):
        print(json.dumps(row))


if __name__ == "__main__":
    typer.run(main)
