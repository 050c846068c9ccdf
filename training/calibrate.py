"""Sets an adapter's temperature, thresholds and screens from the validation families, on the model as it is run."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from conflicts.judges.local.adapter import Adapter
from conflicts.judges.local.build import built_model
from conflicts.judges.local.classifier import Classifier, Reading
from conflicts.judges.local.graph import Array
from training.families import load_stores
from training.pairs import measuring_pairs, store_neighbours

HIGH_PRECISION = 0.97
MEDIUM = 0.3
SCREEN_LOSS = 0.005
"""The share of the conflicts that the whole model finds which each screen may lose."""
SCREEN_MARGIN = 0.3
"""Log-odds of slack, for text that is unlike the corpus."""


def calibrate(adapter: Adapter) -> Adapter:
    pairs = [(row["old"], row["new"], row["label"] == "conflict") for row in measuring_pairs("validation")]
    pairs += [(pair.old, pair.new, False) for store in load_stores() for pair in store_neighbours(store, "validation")]
    with TemporaryDirectory() as cache:
        classifier = Classifier(
            built_model(Path(cache), adapter.settings.base_model, adapter, int8=True), adapter.settings
        )
        *screens, logits = zip(*(classifier.stage_logits(old, new) for old, new, _ in pairs), strict=True)
    clashes = np.array([clash for _, _, clash in pairs])

    temperature = min(np.arange(0.5, 3, 0.05), key=lambda t: log_loss(probabilities(logits, t), clashes))
    calibrated = probabilities(logits, temperature)
    found = clashes & (calibrated >= MEDIUM)
    settings = replace(
        adapter.settings,
        temperature=round(float(temperature), 2),
        high=round(max(0.5, threshold_for(HIGH_PRECISION, calibrated, clashes)), 3),
        medium=MEDIUM,
        screens=[round(float(np.quantile(np.array(odds)[found], SCREEN_LOSS)) - SCREEN_MARGIN, 2) for odds in screens],
    )
    print(settings)
    return Adapter.save(adapter.path, adapter.tensors(), settings)


def probabilities(logits: Sequence[Array], temperature: float) -> Array:
    return np.array([Reading.from_logits(row, temperature).clash for row in logits])


def log_loss(predicted: Array, truth: Array) -> float:
    return float(-np.log(np.where(truth, predicted, 1 - predicted).clip(1e-9)).mean())


def threshold_for(precision: float, predicted: Array, truth: Array) -> float:
    """The lowest probability above which the alarms are still this precise."""
    order = np.argsort(-predicted)
    precisions = truth[order].cumsum() / np.arange(1, len(order) + 1)
    return float(predicted[order][precisions >= precision].min(initial=1.0))
