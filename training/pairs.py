"""Prints pairs to measure on, in the format that `tiebreak evaluate` reads: `python -m training.pairs test [grid]`."""

import json
import sys

from training.families import CLASHES, load_families
from training.grid import Grid

GRID_PAIRS = 1000


def measuring_pairs(split: str) -> list[dict[str, str]]:
    """Each family's `says` against each of its other lines."""
    labels = dict.fromkeys(CLASHES, "conflict") | {"same": "duplicate"}
    return [
        {"old": family.says, "new": text, "label": labels.get(label, "compatible"), "kind": family.register}
        for family in load_families(split)
        for label, text in family.lines
    ]


def grid_pairs(split: str) -> list[dict[str, str]]:
    """Plain clashes and their look-alikes, in turn."""
    grid = Grid(split, seed=0)
    return [
        {"old": e.old.text, "new": e.new.text, "label": "conflict" if e.clashes else e.relation, "kind": e.source}
        for _ in range(GRID_PAIRS)
        for e in (grid.clash(), grid.look_alike())
    ]


if __name__ == "__main__":
    for row in (grid_pairs if sys.argv[2:] == ["grid"] else measuring_pairs)(sys.argv[1]):
        print(json.dumps(row))
