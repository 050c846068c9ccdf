"""Runs a built model on one pair of passages."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from conflicts.judges.base import Kind
from conflicts.judges.local import graph
from conflicts.judges.local.adapter import RELATIONS
from memories.hub import open_session


@dataclass(frozen=True)
class Scores:
    clash: float = 0.0
    """The probability that the two cannot both stand."""
    duplicate: float = 0.0
    kind: Kind = Kind.CONTRADICTION
    """The likeliest kind of clash, if there is one."""

    @classmethod
    def from_logits(cls, logits: graph.Array, temperature: float = 1.0) -> Self:
        odds = np.exp((logits - logits.max()) / temperature)
        _, duplicate, *clashes = (odds / odds.sum()).tolist()
        return cls(min(sum(clashes), 1.0), duplicate, Kind(RELATIONS[2 + int(np.argmax(clashes))]))

    def swayed_by(self, other: "Scores", weight: float) -> Self:
        """Blends in a second opinion, which tells real clashes from the look-alikes that the reader is sure of."""
        odds = _odds(self.clash) * _odds(other.clash) ** weight
        return replace(self, clash=odds / (1 + odds))


@dataclass(frozen=True)
class Answer:
    logits: graph.Array
    """At the last exit, those of RELATIONS. At an earlier one, the log-odds that the pair is worth reading on."""
    marks: graph.Array
    """For each token, the log-odds that it belongs to a fact that is not in dispute. Empty before the last exit."""

    @property
    def odds_of_mattering(self) -> float:
        """The log-odds, at any exit, that the pair is something other than compatible."""
        first, *others = self.logits
        return float(np.logaddexp.reduce(others) - first if others else first)


class Network:
    def __init__(self, folder: Path) -> None:
        # Mapped, so that processes share the table and only the words in use take memory.
        self._words = np.load(folder / "words.npy", mmap_mode="r")
        self._parts = [open_session(path) for path in sorted(folder.glob("layers-*.onnx"))]

    def exits(self, ids: list[int]) -> Iterator[Answer]:
        """The answer at each exit in turn. Layers run only when the next one is asked for."""
        state = self._words[ids].astype(np.float32)
        heads = state.shape[1] // graph.HEAD_WIDTH
        positions = {
            "rows": graph.position_rows(len(ids)),
            "offsets": np.tile(graph.position_offsets(len(ids)), (heads, 1, 1)),
        }
        for part in self._parts:
            names = [output.name for output in part.get_outputs()]
            outputs = dict(zip(names, part.run(names, {"state": state, **positions}), strict=True))
            state = outputs["next_state"]
            if "logits" in outputs:
                yield Answer(outputs["logits"][0], np.ravel(outputs.get("marks", ())))


def _odds(probability: float) -> float:
    return probability / max(1 - probability, 1e-9)
