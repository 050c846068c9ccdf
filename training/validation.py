"""Runs trained models, as the judge runs them, on the examples that were kept out of training."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from conflicts.judges.local.adapter import Adapter
from conflicts.judges.local.build import built_model
from conflicts.judges.local.encoding import encode, load_tokenizer
from conflicts.judges.local.graph import Array
from conflicts.judges.local.network import Answer, Network
from conflicts.judges.local.spans import marks_by_side
from memories.hub import cache_folder
from training.examples import Example, Side
from training.families import load_families
from training.grid import Grid
from training.stream_pairs import mine
from training.streams import SCENES, load_scenes, load_streams

GRID_PAIRS = 200
SURELY_DISMISSED = -4.0
"""An innocent pair to which the screener gives lower odds is not read, since no floor is set that low."""


@dataclass(frozen=True)
class Trial:
    example: Example
    group: str
    screens: Sequence[float]
    """The log-odds of mattering at each of the screener's exits."""
    screener_logits: Array
    logits: Array | None = None
    """The reader's, if it read the pair."""
    partial: float = 0.0
    """The reader's log-odds that the old side states other facts too."""


def validation_examples() -> dict[str, list[Example]]:
    grid = Grid("validation", seed=0)
    scenes = [scene for folder in sorted(SCENES.glob("*/")) for scene in load_scenes(folder.name, "validation")]
    return {
        "families": [
            Example(Side(family.says), Side(text), relation, family.register)
            for family in load_families("validation")
            for text, relation in family.against_says()
        ],
        "grid": [example for _ in range(GRID_PAIRS) for example in (grid.clash(), grid.look_alike())],
        "scenes": [example for scene in scenes for example, _ in mine(scene)],
        # Many agents give no types, and a judge has no harder case.
        "streams": [_untyped(example) for stream in load_streams("validation") for example, _ in mine(stream)],
    }


def run_trials(adapters: Path) -> list[Trial]:
    reader, screener = Adapter(adapters, "reader"), Adapter(adapters, "screener")
    folders = [built_model(cache_folder(), adapter.base_model, adapter, int8=True) for adapter in (reader, screener)]
    tokenizer, (large, small) = load_tokenizer(folders[0] / "tokenizer.json"), map(Network, folders)

    def run(group: str, example: Example) -> Trial:
        encoded = encode(tokenizer, example.old.claim, example.new.claim)
        screens = list(small.exits(encoded.ids))
        trial = Trial(example, group, [answer.odds_of_mattering for answer in screens], screens[-1].logits)
        if trial.screens[-1] < SURELY_DISMISSED and not example.clashes:
            return trial
        answer: Answer = list(large.exits(encoded.ids))[-1]
        return replace(trial, logits=answer.logits, partial=marks_by_side(encoded, answer.marks)[0].partial)

    work = [(group, example) for group, examples in validation_examples().items() for example in examples]
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(run, *zip(*work, strict=True)))


def _untyped(example: Example) -> Example:
    return replace(example, old=replace(example.old, type="fact"), new=replace(example.new, type="fact"))
