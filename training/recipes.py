"""Which published models the judge starts from, and how each is trained."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    base_model: str
    exits: list[int]
    frozen_layers: int
    rank: int
    learning_rate: float
    batch_size: int
    pairs: int
    bystanders: float
    """For each family, the pairs of memories that only happen to be near. The screener meets far more of them."""


RECIPES = {
    "reader": Recipe(
        base_model="MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli",
        exits=[24],
        frozen_layers=11,
        rank=8,
        learning_rate=3e-4,
        batch_size=12,
        pairs=4_320,
        bystanders=0.4,
    ),
    "screener": Recipe(
        base_model="cross-encoder/nli-deberta-v3-xsmall",
        exits=[3, 12],
        frozen_layers=1,
        rank=16,
        learning_rate=1e-3,
        batch_size=16,
        pairs=8_000,
        bystanders=1.2,
    ),
}
