"""Draws a stage's examples, and has earlier stages pick the hard ones and score them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from random import Random

from torch import Tensor

from training.examples import Example
from training.families import CORPUS, STORES
from training.family_pairs import FamilySampler
from training.grid import MATERIAL_FILE, Grid
from training.recipes import Stage
from training.stream_pairs import StreamSampler
from training.streams import FOLDER, SCENES, load_scenes, load_streams
from training.variation import restyled, with_some_context

STREAMS = {"streams": "train", "later streams": "train-later", "last streams": "train-last"}
CHOICE = {"families": 2, "grid": 3, "innocent": 4, "labelled": 1}
"""By the last word of a source's name, how many examples a miner sees for each one that it keeps."""

Scorer = Callable[[Sequence[Example]], Tensor]
"""Gives each example's probability for each relation."""


def draw(stage: Stage, miner: Scorer | None, teacher: Scorer | None) -> list[Example]:
    examples: list[Example] = []
    for source, count in stage.examples.items():
        choice = CHOICE[source.split()[-1]] if miner and stage.role == "reader" else 1
        drawn = list(islice(_endless(source, Random(f"{stage.name} {source}")), count * choice))
        examples += _hardest_first(drawn, miner)[:count] if miner and choice > 1 else drawn
    if miner and teacher:
        examples = _hardest_first(examples, miner)
        hardest = examples[: stage.taught]
        taught = [replace(e, taught=tuple(row.tolist())) for e, row in zip(hardest, teacher(hardest), strict=True)]
        examples = taught + examples[stage.taught :]
    return examples


def files_of(stage: Stage) -> list[Path]:
    """The text that the stage's examples are drawn from."""
    paths = {*CORPUS.glob("*.txt"), *STORES.glob("*.txt"), MATERIAL_FILE}
    for name, part in (source.partition(", ")[::2] for source in stage.examples):
        if part:
            paths |= {*(FOLDER / STREAMS[name] if name in STREAMS else SCENES / name.split()[1]).glob("*.txt")}
    return sorted(paths)


def _hardest_first(examples: Sequence[Example], scorer: Scorer) -> list[Example]:
    """Clashes and innocent pairs are ranked apart, so that the hardest keep the same share of each."""
    clash = scorer(examples)[:, 2:].sum(1).tolist()
    shares = {}
    for clashes in (True, False):
        places = [place for place, example in enumerate(examples) if example.clashes == clashes]
        places.sort(key=clash.__getitem__, reverse=not clashes)
        shares |= {place: rank / len(places) for rank, place in enumerate(places)}
    return [examples[place] for place in sorted(shares, key=shares.__getitem__)]


def _endless(source: str, random: Random) -> Iterator[Example]:
    one_pass = _passes(source, random)
    while True:
        yield from one_pass()


def _passes(source: str, random: Random) -> Callable[[], list[Example]]:
    """A source is "families" or "grid"; or one of STREAMS or "scenes N", and then ", labelled" or ", innocent"."""
    if source == "families":
        return FamilySampler(random).draw
    if source == "grid":
        grid = Grid("train", random.getrandbits(32))
        return lambda: [_varied(example, random) for example in (grid.clash(), grid.look_alike(), grid.look_alike())]
    folder, part = source.split(", ")
    streams = load_streams(STREAMS[folder]) if folder in STREAMS else load_scenes(folder.split()[1], "train")
    sampler = StreamSampler(streams, random)
    return {"labelled": sampler.labelled, "innocent": sampler.innocent}[part]


def _varied(example: Example, random: Random) -> Example:
    example = replace(example, old=restyled(example.old, random), new=restyled(example.new, random))
    return with_some_context(example, random)
