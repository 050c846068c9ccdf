"""Turns texts into unit vectors with a sentence-embedding model."""

import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path
from tokenizers import Encoding, Tokenizer

from memories.hub import RUNTIME_VERSION, built_once, model_file, open_session, save_for_sharing

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 512
# Counting padding. It bounds the memory that one run of the model takes.
BATCH_TOKENS = 512

Vectors = NDArray[np.float32]


class Embedder:
    def __init__(self, source: str) -> None:
        weights = model_file(source, "onnx/model.onnx")
        with weights.open("rb") as file:
            # The digest tells two models apart even when one replaces the other in the same folder.
            self.name = f"{Path(source).name}@{hashlib.file_digest(file, 'sha256').hexdigest()[:8]}"
        self._tokenizer = Tokenizer.from_file(str(model_file(source, "tokenizer.json")))
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._tokenizer.no_padding()
        self._session = open_session(_shared_copy(weights, self.name))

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
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, {node.name: inputs[node.name] for node in self._session.get_inputs()})[0]
        pooled = (tokens * mask[:, :, None]).sum(axis=1)
        return (pooled / np.linalg.norm(pooled, axis=1, keepdims=True)).astype(np.float32)


def _shared_copy(weights: Path, name: str) -> Path:
    folder = user_cache_path("tiebreak") / "models" / f"{name}-{RUNTIME_VERSION}"
    try:
        return built_once(folder, lambda draft: save_for_sharing(weights, draft / "model.onnx")) / "model.onnx"
    except OSError:  # With no cache to write to, each process holds its own.
        return weights


@cache
def load_embedder(source: str = DEFAULT_MODEL) -> Embedder:
    return Embedder(source)
