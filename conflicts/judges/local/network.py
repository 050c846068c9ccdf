"""Runs a built model on one pair of passages."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from tokenizers import Tokenizer

from conflicts.judges.base import Kind
from conflicts.judges.local import graph
from conflicts.judges.local.adapter import RELATIONS
from conflicts.judges.local.values import align_spellings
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


def odds_of_mattering(logits: graph.Array) -> float:
    """The log-odds, at any exit, that the pair is something other than compatible."""
    return float(logits[0] if len(logits) == 1 else np.logaddexp.reduce(logits[1:]) - logits[0])


def load_tokenizer(path: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(path))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True  # "[SEP]" in a memory is text.
    return tokenizer


def encode(tokenizer: Tokenizer, earlier: str, later: str) -> list[int]:
    earlier, later = (" ".join(text.replace("’", "'").split()) for text in (earlier, later))
    return tokenizer.encode(earlier, align_spellings(earlier, later)).ids


class Network:
    def __init__(self, folder: Path) -> None:
        # Mapped, so that processes share the table and only the words in use take memory.
        self._words = np.load(folder / "words.npy", mmap_mode="r")
        self._parts = [open_session(path) for path in sorted(folder.glob("layers-*.onnx"))]

    def exits(self, ids: list[int]) -> Iterator[graph.Array]:
        """The logits at each exit; at the last they are those of RELATIONS. Layers run only when they are needed."""
        state = self._words[ids].astype(np.float32)
        heads = state.shape[1] // graph.HEAD_WIDTH
        positions = {
            "rows": graph.position_rows(len(ids)),
            "offsets": np.tile(graph.position_offsets(len(ids)), (heads, 1, 1)),
        }
        for part in self._parts:
            state, *answers = part.run(None, {"state": state, **positions})
            yield from (logits[0] for logits in answers)
