"""A small model dismisses the pairs that are plainly innocent, and a large one reads the few that are left."""

import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from common.cores import usable_cores
from conflicts.judges import budget
from conflicts.judges.base import Claim
from conflicts.judges.local.adapter import Calibration
from conflicts.judges.local.encoding import Encoded, encode, load_tokenizer
from conflicts.judges.local.network import Network, Scores
from conflicts.judges.local.spans import Marks, marks_by_side

THREADS = min(usable_cores(), 4)
NICENESS = 5
READINGS_PER_CANDIDATE = 3

Claims = tuple[Claim, Claim]
"""The passage that was stated earlier, then the later one."""


@dataclass(frozen=True)
class Reading:
    place: int
    """Which of a candidate's pairs of passages was read."""
    scores: Scores
    marks: Sequence[Marks]
    """For the earlier passage, then the later one."""


class Cascade:
    def __init__(self, reader: Path, screener: Path | None, calibration: Calibration) -> None:
        self._calibration = calibration
        self._tokenizer = load_tokenizer(reader / "tokenizer.json")  # Every size of DeBERTa-v3 has the same words.
        with _threads() as pool:  # ONNX Runtime's own threads take the priority of the one that opens the model.
            self._reader = pool.submit(Network, reader).result()
            self._screener = pool.submit(Network, screener).result() if screener else None

    def read(self, candidates: Sequence[Sequence[Claims]]) -> list[Reading | None]:
        """For each candidate, the pair of passages that is likeliest to clash, or None if all were dismissed."""
        encoded = [[encode(self._tokenizer, *pair) for pair in pairs] for pairs in candidates]
        budget.spend(sum(len(pair.ids) for pairs in encoded for pair in pairs), budget.SCREENING)
        with _threads() as pool:
            passed = list(pool.map(self._likeliest, encoded))
            tokens = sum(len(pair.ids) for pairs in passed for _, pair, _ in pairs)
            budget.spend(tokens, budget.READING)
            readings = [[pool.submit(self._read, *each) for each in pairs] for pairs in passed]
        return [max((each.result() for each in some), key=lambda r: r.scores.clash, default=None) for some in readings]

    def _likeliest(self, pairs: Sequence[Encoded]) -> list[tuple[int, Encoded, Scores]]:
        passed = [(place, pair, scores) for place, pair in enumerate(pairs) if (scores := self._screen(pair.ids))]
        return sorted(passed, key=lambda each: -each[2].clash)[:READINGS_PER_CANDIDATE]

    def _read(self, place: int, pair: Encoded, screened: Scores) -> Reading:
        *_, answer = self._reader.exits(pair.ids)
        scores = Scores.from_logits(answer.logits, self._calibration.temperature)
        scores = scores.swayed_by(screened, self._calibration.screener_weight)
        return Reading(place, scores, marks_by_side(pair, answer.marks))

    def _screen(self, ids: list[int]) -> Scores | None:
        """The screener's own opinion, or None if it dismisses the pair."""
        if self._screener is None:
            return Scores(clash=0.5)
        for floor, answer in zip(self._calibration.floors, self._screener.exits(ids), strict=True):
            if answer.odds_of_mattering < floor:
                return None
        return Scores.from_logits(answer.logits)


def _threads() -> ThreadPoolExecutor:
    """A pool that gives way to pages, recall and the database. Only Linux has a priority for each thread."""
    return ThreadPoolExecutor(THREADS, initializer=partial(os.nice, NICENESS if sys.platform == "linux" else 0))
