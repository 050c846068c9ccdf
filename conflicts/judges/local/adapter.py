"""What training adds to the two published models: an adapter for each, and the thresholds that join them."""

import hashlib
import json
import math
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import load_file, save

SHIPPED_ADAPTERS = Path(__file__).with_name("adapters")

RELATIONS = ("compatible", "duplicate", "contradiction", "update", "conflict")
"""Each model's outputs, in order. The last three are the ways in which two memories clash."""


@dataclass(frozen=True)
class Adapter:
    """Low-rank changes to a base model's weights, and new heads."""

    folder: Path
    role: str
    """`screener` or `reader`."""

    @property
    def path(self) -> Path:
        return self.folder / f"{self.role}.safetensors"

    @property
    def base_model(self) -> str:
        return self._metadata["base_model"]

    @property
    def exits(self) -> list[int]:
        """The numbers of layers after which a head gives an answer. The last is the whole model."""
        return self._metadata["exits"]

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.path.read_bytes()).hexdigest()

    @cached_property
    def _metadata(self) -> dict[str, Any]:
        with safe_open(self.path, "np") as file:
            return json.loads(file.metadata()["model"])

    def tensors(self) -> dict[str, NDArray[Any]]:
        return load_file(self.path)

    def save(self, tensors: dict[str, NDArray[Any]], *, base_model: str, exits: list[int]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        self.path.write_bytes(save(tensors, {"model": json.dumps({"base_model": base_model, "exits": exits})}))


@dataclass(frozen=True)
class Calibration:
    min_similarity: float
    floors: list[float]
    """For each of the screener's exits, the log-odds under which a pair is dismissed as compatible."""
    temperature: float
    high: float
    medium: float
    duplicate: float
    partial: float = math.inf
    """The log-odds from which a side of a clash is taken to state other facts too."""
    screener_weight: float = 0.0
    """How much the screener's log-odds of a clash add to the reader's."""

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**json.loads((folder / "calibration.json").read_text()))

    def save(self, folder: Path) -> None:
        (folder / "calibration.json").write_text(json.dumps(asdict(self), indent=2) + "\n")
