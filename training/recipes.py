"""Which published models the judge starts from, and the stages in which each is trained."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    base_model: str
    exits: list[int]
    frozen_layers: int
    rank: int
    batch_size: int


@dataclass(frozen=True)
class Stage:
    """Each stage of a model goes on from its last. Stages that do not wait for each other can run side by side."""

    role: str
    number: int
    learning_rates: tuple[float, float]
    """At the start and at the end."""
    examples: dict[str, int]
    """How many to draw from each source."""
    miner: str = ""
    """The screener's stage that picks, from several times as many, the examples that it finds hardest."""
    teacher: str = ""
    """The reader's stage that scores the hardest `taught` examples for the screener to imitate."""
    taught: int = 0

    @property
    def name(self) -> str:
        return f"{self.role}-{self.number}"

    @property
    def previous(self) -> str:
        return f"{self.role}-{self.number - 1}" if self.number > 1 else ""


RECIPES = {
    "reader": Recipe(
        base_model="MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli",
        exits=[24],
        frozen_layers=11,
        rank=8,
        batch_size=12,
    ),
    "screener": Recipe(
        base_model="cross-encoder/nli-deberta-v3-xsmall", exits=[3, 6, 12], frozen_layers=1, rank=16, batch_size=24
    ),
}

_STAGES = (
    Stage(
        "screener",
        1,
        (1.2e-3, 3e-4),
        {
            "families": 6000,
            "grid": 2400,
            "scenes 1, labelled": 1700,
            "scenes 1, innocent": 3000,
            "streams, labelled": 1100,
            "streams, innocent": 3800,
        },
    ),
    Stage(
        "reader",
        1,
        (4e-4, 1.5e-4),
        {
            "families": 1400,
            "grid": 200,
            "scenes 1, labelled": 750,
            "scenes 1, innocent": 750,
            "streams, labelled": 350,
            "streams, innocent": 450,
        },
    ),
    Stage(
        "screener",
        2,
        (8e-4, 2e-4),
        {
            "families": 8000,
            "grid": 2400,
            "scenes 1, labelled": 1200,
            "scenes 1, innocent": 1800,
            "scenes 2, labelled": 1400,
            "scenes 2, innocent": 2200,
            "streams, labelled": 1000,
            "streams, innocent": 2800,
            "later streams, labelled": 360,
            "later streams, innocent": 1600,
        },
    ),
    Stage(
        "reader",
        2,
        (3e-4, 1.2e-4),
        {
            "families": 1700,
            "grid": 250,
            "scenes 1, labelled": 450,
            "scenes 1, innocent": 450,
            "scenes 2, labelled": 520,
            "scenes 2, innocent": 700,
            "streams, labelled": 400,
            "streams, innocent": 650,
            "later streams, labelled": 130,
            "later streams, innocent": 350,
        },
        miner="screener-1",
    ),
    Stage(
        "screener",
        3,
        (5e-4, 0),
        {
            "families": 5000,
            "grid": 1800,
            "scenes 1, labelled": 800,
            "scenes 1, innocent": 900,
            "scenes 2, labelled": 600,
            "scenes 2, innocent": 800,
            "scenes 3, labelled": 900,
            "scenes 3, innocent": 1400,
            "streams, labelled": 700,
            "streams, innocent": 2400,
            "later streams, labelled": 240,
            "later streams, innocent": 800,
            "last streams, labelled": 400,
            "last streams, innocent": 1300,
        },
        miner="screener-2",
        teacher="reader-2",
        taught=4000,
    ),
    Stage(
        "reader",
        3,
        (2.2e-4, 0),
        {
            "families": 1500,
            "grid": 450,
            "scenes 1, labelled": 400,
            "scenes 1, innocent": 330,
            "scenes 2, labelled": 320,
            "scenes 2, innocent": 350,
            "scenes 3, labelled": 400,
            "scenes 3, innocent": 520,
            "streams, labelled": 420,
            "streams, innocent": 580,
            "later streams, labelled": 110,
            "later streams, innocent": 200,
            "last streams, labelled": 140,
            "last streams, innocent": 280,
        },
        miner="screener-2",
    ),
)
STAGES = {stage.name: stage for stage in _STAGES}
