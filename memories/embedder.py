"""Turns texts into unit vectors with a sentence-embedding model."""

import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from memories.hub import model_file, open_session

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 512
BATCH_SIZE = 32

Vectors = NDArray[np.float32]


class Embedder:
    def __init__(self, source: str) -> None:
        weights = model_file(source, "onnx/model.onnx")
        with weights.open("rb") as file:
            # The digest tells two models apart even when one replaces the other in the same folder.
            self.name = f"{Path(source).name}@{hashlib.file_digest(file, 'sha256').hexdigest()[:8]}"
        self._tokenizer = Tokenizer.from_file(str(model_file(source, "tokenizer.json")))
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._tokenizer.enable_padding()
        self._session = open_session(weights)

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row per text. The dot product of two rows is their cosine similarity."""
        return np.concatenate([self._embed_batch(texts[i : i + BATCH_SIZE]) for i in range(0, len(texts), BATCH_SIZE)])

    def knows(self, word: str) -> bool:
        """Whether the vocabulary has it whole. A SentencePiece vocabulary marks the start of a word."""
        return any(self._tokenizer.token_to_id(form) is not None for form in (word, f"▁{word}"))

    def _embed_batch(self, texts: Sequence[str]) -> Vectors:
        encodings = self._tokenizer.encode_batch(list(texts))
        ids = np.array([encoding.ids for encoding in encodings], dtype=np.int64)
        mask = np.array([encoding.attention_mask for encoding in encodings], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, {node.name: inputs[node.name] for node in self._session.get_inputs()})[0]
        pooled = (tokens * mask[:, :, None]).sum(axis=1)
        return (pooled / np.linalg.norm(pooled, axis=1, keepdims=True)).astype(np.float32)


@cache
def load_embedder(source: str = DEFAULT_MODEL) -> Embedder:
    return Embedder(source)
