"""Turns texts into unit vectors with a sentence-embedding model."""

import json
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from memories import hub

logger = logging.getLogger(__name__)

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
GRAPH = "onnx/model.onnx"
POOLING_CONFIG = "1_Pooling/config.json"
MAX_TOKENS = 512
# Counting padding. It bounds the memory that one run of the model takes.
BATCH_TOKENS = 512

Vectors = NDArray[np.float32]
Integers = NDArray[np.int64]

# Each makes one vector of a text's token vectors, given the mask that is 0 for padding. Its length does not matter.
POOLINGS: dict[str, Callable[[Vectors, Integers], NDArray[np.floating]]] = {
    "mean": lambda tokens, mask: (tokens * mask[:, :, None]).sum(axis=1),
    "cls": lambda tokens, mask: tokens[:, 0],
    "last": lambda tokens, mask: tokens[np.arange(len(tokens)), mask.sum(axis=1) - 1],
}
# Sentence Transformers writes a flag for each mode, or the name of one.
DECLARED_POOLINGS = {
    **dict.fromkeys(["pooling_mode_mean_tokens", "mean"], "mean"),
    **dict.fromkeys(["pooling_mode_cls_token", "cls"], "cls"),
    **dict.fromkeys(["pooling_mode_lasttoken", "lasttoken"], "last"),
}
INPUTS: dict[str, Callable[[Integers, Integers], Integers]] = {
    "input_ids": lambda ids, mask: ids,
    "attention_mask": lambda ids, mask: mask,
    "token_type_ids": lambda ids, mask: np.zeros_like(ids),
    "position_ids": lambda ids, mask: mask.cumsum(axis=1) - 1,
}


class Embedder:
    def __init__(self, model: str) -> None:
        """`model` is a folder or a hub repository, followed by `:cls` or `:last` unless it is mean-pooled."""
        source, _, self._pooling = model.rpartition(":")
        if self._pooling not in POOLINGS:
            source, self._pooling = model, "mean"
        if source != DEFAULT_MODEL:
            _warn_of_another_pooling(source, self._pooling)
        graph = hub.model_file(source, GRAPH)
        # The digest tells two models apart even when one replaces the other in the same folder.
        name = f"{Path(source).name}@{hub.checksum(graph)[:8]}"
        self.name = name if self._pooling == "mean" else f"{name}:{self._pooling}"
        self._tokenizer = Tokenizer.from_file(str(hub.model_file(source, "tokenizer.json")))
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._tokenizer.no_padding()
        self._session = hub.open_session(_shared_copy(source, graph, name))
        self._inputs = [node.name for node in self._session.get_inputs()]
        if unknown := sorted(set(self._inputs) - set(INPUTS)):
            raise hub.ModelUnavailable(
                f"{source} needs the input {unknown[0]}, which Tiebreak cannot give. "
                "Choose a model that was exported for feature extraction."
            )

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row per text. The dot product of two rows is their cosine similarity."""
        encodings = [self._tokenizer.encode(text) for text in texts]
        longest_first = sorted(range(len(texts)), key=lambda place: -len(encodings[place]))
        rows, left = [], [encodings[place] for place in longest_first]
        while left:
            size = max(BATCH_TOKENS // len(left[0]), 1)
            rows.append(self._embed_batch(left[:size]))
            left = left[size:]
        return np.concatenate(rows)[np.argsort(longest_first)]

    def count_tokens(self, texts: Sequence[str]) -> int:
        return sum(len(self._tokenizer.encode(text)) for text in texts)

    def knows(self, word: str) -> bool:
        """Whether the vocabulary has it whole. A SentencePiece vocabulary marks the start of a word."""
        return any(self._tokenizer.token_to_id(form) is not None for form in (word, f"▁{word}"))

    def _embed_batch(self, encodings: Sequence[Encoding]) -> Vectors:
        for encoding in encodings[1:]:
            encoding.pad(len(encodings[0]))
        ids = np.array([encoding.ids for encoding in encodings], dtype=np.int64)
        mask = np.array([encoding.attention_mask for encoding in encodings], dtype=np.int64)
        output = self._session.run(None, {name: INPUTS[name](ids, mask) for name in self._inputs})[0]
        # Some graphs do their own pooling.
        pooled = output if output.ndim == 2 else POOLINGS[self._pooling](output, mask)
        return (pooled / np.linalg.norm(pooled, axis=1, keepdims=True)).astype(np.float32)


def _warn_of_another_pooling(source: str, chosen: str) -> None:
    """Compares the choice with the model's own word. Following that unasked would change what stored vectors mean."""
    if not hub.local_copies(source, GRAPH):  # Many models lack the file, and a later start must not wait for the hub.
        with suppress(hub.ModelUnavailable):
            hub.model_file(source, POOLING_CONFIG)
    for path in hub.local_copies(source, POOLING_CONFIG):
        config = json.loads(path.read_bytes())
        modes = [str(config.get("pooling_mode")), *(key for key, is_on in config.items() if is_on is True)]
        meant = next((DECLARED_POOLINGS[mode] for mode in modes if mode in DECLARED_POOLINGS), None)
        if meant != chosen:
            advice = f"Set TIEBREAK_EMBEDDING_MODEL={source}:{meant}" if meant else "Choose another model"
            logger.warning("%s was not made for %s pooling. %s, and run `tiebreak reembed`.", source, chosen, advice)


def _shared_copy(source: str, graph: Path, name: str) -> Path:
    def with_weights() -> Path:
        for filename in set(_weight_files(graph)):
            hub.model_file(source, str(PurePosixPath(GRAPH).parent / filename))
        return graph

    folder = hub.cache_folder() / f"{name}-{hub.RUNTIME_VERSION}"
    try:
        hub.built_once(folder, lambda draft: hub.save_for_sharing(with_weights(), draft / "model.onnx"))
    except OSError:  # With no cache to write to, each process holds its own.
        return with_weights()
    return folder / "model.onnx"


def _weight_files(graph: Path) -> Iterator[str]:
    """The files beside the graph in which it keeps weights, as a large model's does."""
    import onnx  # Slow to import, and only a model's first use needs it.

    parsed = onnx.load(graph, load_external_data=False).graph
    for tensor in (*parsed.initializer, *(attribute.t for node in parsed.node for attribute in node.attribute)):
        yield from (entry.value for entry in tensor.external_data if entry.key == "location")


@cache
def load_embedder(model: str = DEFAULT_MODEL) -> Embedder:
    return Embedder(model)
