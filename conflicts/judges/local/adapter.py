"""What training adds to the published base model: low-rank changes to its weights, new heads, and thresholds."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

SHIPPED_ADAPTER = Path(__file__).with_name("adapter.safetensors")

RELATIONS = ("compatible", "duplicate", "contradiction", "update", "conflict")
"""The classifier's outputs, in order. The last three are the ways in which two memories clash."""


@dataclass(frozen=True)
class Settings:
    base_model: str
    stages: list[int]
    """The number of layers that have run by the end of each stage."""
    screens: list[float] = field(default_factory=list)
    """For each stage but the last, the log-odds under which a pair is dismissed as compatible."""
    min_similarity: float = 0.1
    temperature: float = 1.0
    high: float = 0.5
    medium: float = 0.5
    duplicate: float = 0.9


@dataclass(frozen=True)
class Adapter:
    path: Path

    @cached_property
    def settings(self) -> Settings:
        with safe_open(self.path, "np") as file:
            return Settings(**json.loads(file.metadata()["settings"]))

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.path.read_bytes()).hexdigest()[:12]

    def tensors(self) -> dict[str, NDArray[Any]]:
        return load_file(self.path)

    @classmethod
    def save(cls, path: Path, tensors: dict[str, NDArray[Any]], settings: Settings) -> "Adapter":
        save_file(tensors, path, metadata={"settings": json.dumps(asdict(settings))})
        return cls(path)
