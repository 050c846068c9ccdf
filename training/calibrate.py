"""Sets the judge's temperature, thresholds and floors on the validation families, with the models as they are run."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from conflicts.judges.local.adapter import SHIPPED_ADAPTERS, Adapter, Calibration
from conflicts.judges.local.build import built_model
from conflicts.judges.local.graph import Array
from conflicts.judges.local.network import Network, Scores, encode, load_tokenizer, odds_of_mattering
from training.pairs import measuring_pairs

HIGH_PRECISION = 0.98
MEDIUM = 0.3
DUPLICATE = 0.8
MIN_SIMILARITY = 0.1
EXIT_LOSS = 0.005
"""Of the conflicts that the reader finds, the share that each of the screener's exits may lose."""


def calibrate(folder: Path) -> None:
    pairs = measuring_pairs("validation")
    clashes = np.array([pair["label"] == "conflict" for pair in pairs])
    *_, logits = logits_by_exit(Adapter(folder, "reader"), pairs)
    temperature = min(np.arange(0.5, 3, 0.05), key=lambda value: log_loss(probabilities(logits, value), clashes))
    predicted = probabilities(logits, temperature)
    found = clashes & (predicted >= MEDIUM)
    screens = [
        np.array([odds_of_mattering(row) for row in rows])
        for rows in logits_by_exit(Adapter(folder, "screener"), pairs)
    ]
    calibration = Calibration(
        min_similarity=MIN_SIMILARITY,
        floors=[round(float(np.quantile(odds[found], EXIT_LOSS)), 2) for odds in screens],
        temperature=round(float(temperature), 2),
        high=round(max(0.5, threshold_for(HIGH_PRECISION, predicted, clashes)), 3),
        medium=MEDIUM,
        duplicate=DUPLICATE,
    )
    calibration.save(folder)
    print(calibration)


def logits_by_exit(adapter: Adapter, pairs: Sequence[dict[str, str]]) -> list[Sequence[Array]]:
    folder = built_model(user_cache_path("tiebreak") / "models", adapter.base_model, adapter, int8=True)
    tokenizer, network = load_tokenizer(folder / "tokenizer.json"), Network(folder)
    return list(zip(*(list(network.exits(encode(tokenizer, pair["old"], pair["new"]))) for pair in pairs), strict=True))


def probabilities(logits: Sequence[Array], temperature: float) -> Array:
    return np.array([Scores.from_logits(row, temperature).clash for row in logits])


def log_loss(predicted: Array, truth: Array) -> float:
    return float(-np.log(np.where(truth, predicted, 1 - predicted).clip(1e-9)).mean())


def threshold_for(precision: float, predicted: Array, truth: Array) -> float:
    """The lowest probability above which the alarms are still this precise."""
    order = np.argsort(-predicted)
    precisions = truth[order].cumsum() / np.arange(1, len(order) + 1)
    return float(predicted[order][precisions >= precision].min(initial=1.0))


if __name__ == "__main__":
    calibrate(SHIPPED_ADAPTERS)
