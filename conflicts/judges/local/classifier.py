"""Runs the model over pairs of passages, in stages, and drops a pair as soon as it is plainly innocent."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from conflicts.judges.base import Kind
from conflicts.judges.local import graph
from conflicts.judges.local.adapter import RELATIONS, Settings
from conflicts.judges.local.values import align_spellings

THREADS = min(os.cpu_count() or 1, 4)


@dataclass(frozen=True)
class Reading:
    clash: float = 0.0
    """The probability that the two cannot both stand."""
    duplicate: float = 0.0
    kind: Kind = Kind.CONTRADICTION
    """The likeliest kind of clash, if there is one."""

    @classmethod
    def from_logits(cls, logits: graph.Array, temperature: float) -> "Reading":
        odds = np.exp((logits - logits.max()) / temperature)
        _, duplicate, *clashes = (odds / odds.sum()).tolist()
        return cls(min(sum(clashes), 1.0), duplicate, Kind(RELATIONS[2 + int(np.argmax(clashes))]))


def load_tokenizer(path: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(path))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True  # "[SEP]" in a memory is text.
    return tokenizer


def encode(tokenizer: Tokenizer, earlier: str, later: str) -> list[int]:
    earlier, later = (" ".join(text.replace("’", "'").split()) for text in (earlier, later))
    return tokenizer.encode(earlier, align_spellings(earlier, later)).ids


class Classifier:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self._settings = settings
        self._tokenizer = load_tokenizer(folder / "tokenizer.json")
        # Mapped, so that processes share the table and only the words in use take memory.
        self._words = np.load(folder / "words.npy", mmap_mode="r")
        # Pairs run side by side, which is nearly twice as fast as sharing each one out between threads.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._stages = [
            onnxruntime.InferenceSession(folder / f"stage-{stop}.onnx", options, providers=["CPUExecutionProvider"])
            for stop in settings.stages
        ]

    def read(self, pairs: Sequence[tuple[str, str]], *, screened: bool = True) -> list[Reading]:
        """Each pair holds the passage that was stated earlier, then the later one."""
        with ThreadPoolExecutor(THREADS) as pool:
            return list(pool.map(lambda pair: self._read(*pair, screened=screened), pairs))

    def stage_logits(self, earlier: str, later: str) -> Iterator[graph.Array]:
        """Each screen's log-odds and then the logits of RELATIONS. A stage runs only when it is asked for."""
        ids = encode(self._tokenizer, earlier, later)
        state = self._words[ids].astype(np.float32)
        heads = state.shape[1] // graph.HEAD_WIDTH
        positions = {
            "rows": graph.position_rows(len(ids)),
            "offsets": np.tile(graph.position_offsets(len(ids)), (heads, 1, 1)),
        }
        for stage in self._stages:
            state, logits = stage.run(["next_state", "logits"], {"state": state, **positions})
            yield logits[0]

    def _read(self, earlier: str, later: str, *, screened: bool) -> Reading:
        logits = self.stage_logits(earlier, later)
        for floor in self._settings.screens if screened else ():
            if next(logits)[0] < floor:
                return Reading()
        *_, final = logits
        return Reading.from_logits(final, self._settings.temperature)
