"""Trains the local judge's two adapters and calibrates them: `python -m training.train`."""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path
from random import Random

import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from conflicts.judges.local.adapter import RELATIONS, SHIPPED_ADAPTERS, Adapter
from conflicts.judges.local.network import encode, load_tokenizer
from memories.hub import model_file
from training.calibrate import calibrate
from training.families import load_families, load_stores
from training.model import Model
from training.pairs import Pair, Sampler
from training.recipes import RECIPES, Recipe

WARM_UP = 0.05
SMOOTHING = 0.01
LOOK_ALIKE_WEIGHT = 0.1
"""Early layers cannot tell a look-alike from a conflict, and a screen that is pressed to will lose conflicts."""
SEED = 0

Batch = list[tuple[list[int], Pair]]


def batches(pairs: Sequence[Pair], size: int, tokenizer: Tokenizer, random: Random) -> list[Batch]:
    """Pairs of like length go together, since padding costs as much as text."""
    examples = [(encode(tokenizer, pair.old, pair.new), pair) for pair in pairs]
    random.shuffle(examples)
    examples.sort(key=lambda example: len(example[0]))
    result = [examples[start : start + size] for start in range(0, len(examples), size)]
    random.shuffle(result)
    return result


def schedule_for(recipe: Recipe) -> list[Batch]:
    tokenizer = load_tokenizer(model_file(recipe.base_model, "tokenizer.json"))
    sampler = Sampler(load_families("train"), load_stores(), SEED)
    steps = recipe.pairs // recipe.batch_size
    schedule: list[Batch] = []
    while len(schedule) < steps:
        schedule += batches(sampler.draw(recipe.bystanders), recipe.batch_size, tokenizer, sampler.random)
    return schedule[:steps]


def loss_of(logits: Tensor, screens: list[Tensor], pairs: Sequence[Pair]) -> Tensor:
    """Above all whether the pair clashes; then which relation it has, and whether each screen should pass it on."""
    relations = torch.tensor([RELATIONS.index(pair.relation) for pair in pairs])
    clash_odds = logits[:, 2:].logsumexp(1) - logits[:, :2].logsumexp(1)
    clashes = (relations >= RELATIONS.index("contradiction")).float()
    loss = functional.binary_cross_entropy_with_logits(clash_odds, clashes * (1 - 2 * SMOOTHING) + SMOOTHING)
    loss += 0.6 * functional.cross_entropy(logits, relations, label_smoothing=SMOOTHING)
    matters = relations != RELATIONS.index("compatible")
    weights = torch.where(~matters & torch.tensor([pair.look_alike for pair in pairs]), LOOK_ALIKE_WEIGHT, 1.0)
    for odds in screens:
        loss += 0.5 * functional.binary_cross_entropy_with_logits(odds, matters.float(), weights)
    return loss


def fit(model: Model, schedule: Sequence[Batch], learning_rate: float) -> None:
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(parameters, learning_rate, betas=(0.9, 0.99), fused=True)
    losses, started = [], time.monotonic()
    for step, batch in enumerate(schedule, start=1):
        progress = (step - 0.5) / len(schedule)
        optimiser.param_groups[0]["lr"] = learning_rate * min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))
        logits, screens = model([ids for ids, _ in batch])
        loss = loss_of(logits, screens, [pair for _, pair in batch])
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimiser.step()
        optimiser.zero_grad()
        losses.append(loss.item())
        if step % 50 == 0:
            seconds = time.monotonic() - started
            print(f"Step {step} of {len(schedule)}, {seconds:.0f} s: loss {sum(losses[-50:]) / 50:.3f}", flush=True)


def train(recipe: Recipe, adapter: Adapter) -> None:
    torch.manual_seed(SEED)
    model = Model(recipe.base_model, recipe.exits, recipe.frozen_layers, recipe.rank)
    fit(model, schedule_for(recipe), recipe.learning_rate)
    adapter.save(model.adapter_tensors(), base_model=recipe.base_model, exits=recipe.exits)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=SHIPPED_ADAPTERS, help="by default, the package's own folder")
    parser.add_argument("--only", choices=RECIPES, help="train one model; the output folder must hold the other")
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    for role in [options.only] if options.only else RECIPES:
        print(f"Training the {role}")
        train(RECIPES[role], Adapter(options.output, role))
    calibrate(options.output)


if __name__ == "__main__":
    main()
