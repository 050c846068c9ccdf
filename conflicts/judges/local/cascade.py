"""A small model dismisses the pairs that are plainly innocent, and a large one reads the few that are left."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from conflicts.judges.local.adapter import Calibration
from conflicts.judges.local.network import Network, Scores, encode, load_tokenizer, odds_of_mattering

THREADS = min(os.cpu_count() or 1, 4)
READINGS_PER_CANDIDATE = 3

Texts = tuple[str, str]
"""The passage that was stated earlier, then the later one."""


class Cascade:
    def __init__(self, reader: Path, screener: Path | None, calibration: Calibration) -> None:
        self._calibration = calibration
        self._tokenizer = load_tokenizer(reader / "tokenizer.json")  # Every size of DeBERTa-v3 has the same words.
        self._reader = Network(reader)
        self._screener = Network(screener) if screener else None

    def read(self, candidates: Sequence[Sequence[Texts]]) -> list[tuple[int, Scores]]:
        """For each candidate's pairs of passages, the place and the scores of the pair that is likeliest to clash."""
        with ThreadPoolExecutor(THREADS) as pool:
            return list(pool.map(self._read_candidate, candidates))

    def _read_candidate(self, pairs: Sequence[Texts]) -> tuple[int, Scores]:
        encoded = [encode(self._tokenizer, *pair) for pair in pairs]
        passed = {place: clash for place, ids in enumerate(encoded) if (clash := self._screen(ids)) is not None}
        scored = []
        for place in sorted(passed, key=lambda place: -passed[place])[:READINGS_PER_CANDIDATE]:
            *_, logits = self._reader.exits(encoded[place])
            scored.append((place, Scores.from_logits(logits, self._calibration.temperature)))
        return max(scored, key=lambda item: item[1].clash, default=(0, Scores()))

    def _screen(self, ids: list[int]) -> float | None:
        """The screener's own probability of a clash, or None if it dismisses the pair."""
        if self._screener is None:
            return 1.0
        for floor, logits in zip(self._calibration.floors, self._screener.exits(ids), strict=True):
            if odds_of_mattering(logits) < floor:
                return None
        return Scores.from_logits(logits).clash
