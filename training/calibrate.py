"""Sets the judge's temperature, floors and thresholds from its trials on the validation examples."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from conflicts.judges.local.adapter import SHIPPED_ADAPTERS, Calibration
from conflicts.judges.local.graph import Array
from conflicts.judges.local.network import Scores
from training.streams import load_streams
from training.validation import SURELY_DISMISSED, Trial, run_trials

HIGH_PRECISION = 0.98
FALSE_HIGH_PER_WRITE = 0.003
FALSE_PARTIAL = 0.04
MEDIUM = 0.3
DUPLICATE = 0.8
MIN_SIMILARITY = 0.1
EXIT_LOSSES = (0.004, 0.004, 0.02)
"""Of the conflicts that the reader finds, the share that each of the screener's exits may lose."""


def calibrate(trials: Sequence[Trial]) -> Calibration:
    read = [trial for trial in trials if trial.logits is not None]
    clashes = np.array([trial.example.clashes for trial in read])
    blends = product(np.arange(0.6, 2.5, 0.1), np.arange(0, 1, 0.1))
    temperature, weight = min(blends, key=lambda blend: _log_loss(_probabilities(read, *blend), clashes))
    predicted = _probabilities(read, temperature, weight)
    found = clashes & (_probabilities(read, temperature, weight=0) >= MEDIUM)

    screens = np.array([trial.screens for trial in read])
    floors = [np.quantile(odds[found], loss) for odds, loss in zip(screens.T, EXIT_LOSSES, strict=True)]
    floors[-1] = max(floors[-1], SURELY_DISMISSED)
    predicted[(screens < floors).any(axis=1)] = 0

    # In a stream innocent pairs outnumber conflicts by a hundred to one, so balanced pairs alone would set it too low.
    in_stream = np.array([trial.group == "streams" for trial in read])
    allowed = int(FALSE_HIGH_PER_WRITE * sum(len(stream.entries) for stream in load_streams("validation")))
    high = max(
        0.5,
        _threshold_for(HIGH_PRECISION, predicted[~in_stream], clashes[~in_stream]),
        np.sort(predicted[in_stream & ~clashes])[-1 - allowed] + 0.001,
    )
    whole = [
        trial.partial
        for trial, is_found in zip(read, found, strict=True)
        if is_found and not trial.example.old.span and trial.group in ("scenes", "streams")
    ]
    return Calibration(
        min_similarity=MIN_SIMILARITY,
        floors=[round(float(floor), 2) for floor in floors],
        temperature=round(float(temperature), 2),
        high=round(float(high), 3),
        medium=MEDIUM,
        duplicate=DUPLICATE,
        partial=round(float(np.quantile(whole, 1 - FALSE_PARTIAL)), 2),
        screener_weight=round(float(weight), 2),
    )


def _probabilities(trials: Sequence[Trial], temperature: float, weight: float) -> Array:
    readers = (Scores.from_logits(np.asarray(trial.logits), temperature) for trial in trials)
    screeners = (Scores.from_logits(trial.screener_logits) for trial in trials)
    return np.array([one.swayed_by(other, weight).clash for one, other in zip(readers, screeners, strict=True)])


def _log_loss(predicted: Array, truth: Array) -> float:
    return float(-np.log(np.where(truth, predicted, 1 - predicted).clip(1e-9)).mean())


def _threshold_for(precision: float, predicted: Array, truth: Array) -> float:
    """The lowest probability above which the alarms are still this precise."""
    order = np.argsort(-predicted)
    precisions = truth[order].cumsum() / np.arange(1, len(order) + 1)
    return float(predicted[order][precisions >= precision].min(initial=1.0))


if __name__ == "__main__":
    calibrate(run_trials(SHIPPED_ADAPTERS)).save(SHIPPED_ADAPTERS)
