"""The base model as it was published: where training starts, and what the tuned judge is measured against."""

import json

import numpy as np
from safetensors import safe_open

from conflicts.judges.local import LocalJudge
from conflicts.judges.local.adapter import Adapter, Calibration
from conflicts.judges.local.graph import Array
from memories.hub import cache_folder, model_file
from training.recipes import RECIPES


def relation_head(base_model: str) -> dict[str, Array]:
    """A head that answers as the base model does, with its "contradiction" shared between the three clashes."""
    labels = json.loads(model_file(base_model, "config.json").read_text())["label2id"]
    rows = [labels["neutral"], labels["entailment"], *[labels["contradiction"]] * 3]
    shares = np.array([1, 1, 0.5, 0.4, 0.1], dtype=np.float32)
    with safe_open(model_file(base_model, "model.safetensors"), "np") as base:
        weight, bias = (base.get_tensor(f"classifier.{part}").astype(np.float32)[rows] for part in ("weight", "bias"))
    return {"weight": weight, "bias": bias + np.log(shares)}


class UntunedJudge(LocalJudge):
    """For `tiebreak evaluate --judge training.untuned.UntunedJudge`. It says `high` from a probability of one half."""

    def __init__(self) -> None:
        cache_dir = cache_folder()
        folder, recipe = cache_dir / "untuned", RECIPES["reader"]
        head = {f"relation.{part}": tensor for part, tensor in relation_head(recipe.base_model).items()}
        Adapter(folder, "reader").save(head, base_model=recipe.base_model, exits=recipe.exits)
        Calibration(min_similarity=0, floors=[], temperature=1, high=0.5, medium=0.5, duplicate=0.9).save(folder)
        super().__init__(cache_dir=cache_dir, adapters=folder, screened=False)

    @property
    def label(self) -> str:
        return f"{RECIPES['reader'].base_model}, untuned"
