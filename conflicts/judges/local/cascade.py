"""A small model dismisses the pairs that are plainly innocent, and a large one reads the few that are left."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from conflicts.judges.base import Claim
from conflicts.judges.local.adapter import Calibration
from conflicts.judges.local.encoding import encode, load_tokenizer
from conflicts.judges.local.network import Network, Scores
from conflicts.judges.local.spans import Marks, marks_by_side

THREADS = min(os.cpu_count() or 1, 4)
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
        self._reader = Network(reader)
        self._screener = Network(screener) if screener else None

    def read(self, candidates: Sequence[Sequence[Claims]]) -> list[Reading | None]:
        """For each candidate, the pair of passages that is likeliest to clash, or None if all were dismissed."""
        with ThreadPoolExecutor(THREADS) as pool:
            return list(pool.map(self._read_candidate, candidates))

    def _read_candidate(self, pairs: Sequence[Claims]) -> Reading | None:
        encoded = [encode(self._tokenizer, *pair) for pair in pairs]
        passed = {place: scores for place, pair in enumerate(encoded) if (scores := self._screen(pair.ids))}
        readings = []
        for place in sorted(passed, key=lambda place: -passed[place].clash)[:READINGS_PER_CANDIDATE]:
            *_, answer = self._reader.exits(encoded[place].ids)
            scores = Scores.from_logits(answer.logits, self._calibration.temperature)
            scores = scores.swayed_by(passed[place], self._calibration.screener_weight)
            readings.append(Reading(place, scores, marks_by_side(encoded[place], answer.marks)))
        return max(readings, key=lambda reading: reading.scores.clash, default=None)

    def _screen(self, ids: list[int]) -> Scores | None:
        """The screener's own opinion, or None if it dismisses the pair."""
        if self._screener is None:
            return Scores(clash=0.5)
        for floor, answer in zip(self._calibration.floors, self._screener.exits(ids), strict=True):
            if answer.odds_of_mattering < floor:
                return None
        return Scores.from_logits(answer.logits)
