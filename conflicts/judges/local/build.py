"""Merges the adapter into the base weights and keeps the result, so that only the first start is slow."""

import hashlib
import shutil
from itertools import pairwise
from pathlib import Path

import numpy as np
from safetensors import safe_open

from conflicts.judges.local import graph
from conflicts.judges.local.adapter import Adapter
from memories.hub import RUNTIME_VERSION, built_once, model_file, save_for_sharing

FORMAT = 4
"""Raise this with any change to the files that a build writes."""

WORD_VECTORS = "deberta.embeddings.word_embeddings.weight"
WORDS_AT_A_TIME = 4096
LAYERS_AT_A_TIME = 3
"""Writing or opening a graph takes several times its size in memory, so a model is kept in parts."""


def built_model(cache_dir: Path, base_model: str, adapter: Adapter, *, int8: bool) -> Path:
    """The folder that holds the tokenizer, the word vectors and the graphs. Builds it if need be."""
    parts = (FORMAT, RUNTIME_VERSION, _identity(base_model), adapter.digest, int8)
    key = hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
    return built_once(cache_dir / f"{adapter.role}-{key}", lambda draft: _build(draft, base_model, adapter, int8=int8))


def _identity(base_model: str) -> str:
    if not Path(base_model).is_dir():
        return base_model
    weights = model_file(base_model, "model.safetensors").resolve()
    return f"{weights} {weights.stat().st_size} {weights.stat().st_mtime_ns}"


def _build(folder: Path, base_model: str, adapter: Adapter, *, int8: bool) -> None:
    shutil.copyfile(model_file(base_model, "tokenizer.json", copy_of=adapter.base_model), folder / "tokenizer.json")
    tuned = adapter.tensors()
    if "marks.score.bias" not in tuned:  # Such an adapter finds no partial conflicts.
        width = tuned["relation.weight"].shape[1]
        shapes = {"dense.weight": (1, width), "dense.bias": (1,), "score.weight": (1, 1), "score.bias": (1,)}
        tuned |= {f"marks.{name}": np.zeros(shape) for name, shape in shapes.items()}
    with safe_open(model_file(base_model, "model.safetensors", copy_of=adapter.base_model), "np") as base:

        def weights(name: str) -> graph.Array:
            if name in tuned:
                return tuned[name].astype(np.float32)
            weight = base.get_tensor(name).astype(np.float32)
            if f"{name}.up" in tuned:
                weight += weights(f"{name}.up") @ weights(f"{name}.down")
            return weight

        # The first layer normalises each word vector, so their scales need not be kept.
        words = base.get_slice(WORD_VECTORS)
        count = words.get_shape()[0]
        parts = (words[start : min(start + WORDS_AT_A_TIME, count)] for start in range(0, count, WORDS_AT_A_TIME))
        np.save(folder / "words.npy", np.concatenate([graph.quantise(p.astype(np.float32), 127)[0] for p in parts]))

        exits = adapter.exits
        for start, stop in pairwise(sorted({*range(0, exits[-1], LAYERS_AT_A_TIME), *exits})):
            part = graph.build_part(weights, range(start, stop), exits, int8=int8)
            save_for_sharing(part.SerializeToString(), folder / f"layers-{start:02}.onnx")
