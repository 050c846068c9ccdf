"""Trains the local judge's adapter and calibrates it: `python -m training.train`."""

import argparse
import json
import time
from collections.abc import Sequence
from pathlib import Path
from random import Random

import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from conflicts.judges.local.adapter import RELATIONS, SHIPPED_ADAPTER, Adapter, Settings
from conflicts.judges.local.classifier import encode, load_tokenizer
from memories.hub import model_file
from training.calibrate import calibrate
from training.families import load_families, load_stores
from training.model import Model
from training.pairs import Pair, Sampler

BASE_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
STAGES = [3, 5, 7, 12]
FROZEN_LAYERS = 2
PASSES = 3
BATCH_SIZE = 16
LEARNING_RATE = 5e-4
WARM_UP = 0.05
SMOOTHING = 0.01
SEED = 0

Batch = list[tuple[list[int], int]]


def batches(pairs: Sequence[Pair], tokenizer: Tokenizer, random: Random) -> list[Batch]:
    """Pairs of like length go together, since padding costs as much as text."""
    examples = [(encode(tokenizer, pair.old, pair.new), RELATIONS.index(pair.relation)) for pair in pairs]
    random.shuffle(examples)
    examples.sort(key=lambda example: len(example[0]))
    result = [examples[start : start + BATCH_SIZE] for start in range(0, len(examples), BATCH_SIZE)]
    random.shuffle(result)
    return result


def losses(logits: Tensor, screens: list[Tensor], relations: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Whether the pair clashes, which relation it has, and whether each screen should pass it on."""
    clash_odds = logits[:, 2:].logsumexp(1) - logits[:, :2].logsumexp(1)
    clashes = (relations >= RELATIONS.index("contradiction")).float()
    clash = functional.binary_cross_entropy_with_logits(clash_odds, clashes * (1 - 2 * SMOOTHING) + SMOOTHING)
    relation = functional.cross_entropy(logits, relations, label_smoothing=SMOOTHING)
    matters = (relations != RELATIONS.index("compatible")).float()
    screen = functional.binary_cross_entropy_with_logits(torch.stack(screens), matters.expand(len(screens), -1))
    return clash, relation, screen


def fit(model: Model, schedule: Sequence[Batch]) -> None:
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(parameters, LEARNING_RATE, betas=(0.9, 0.99), fused=True)
    recent, started = [], time.monotonic()
    for step, batch in enumerate(schedule, start=1):
        progress = (step - 0.5) / len(schedule)
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))
        logits, screens = model([ids for ids, _ in batch])
        clash, relation, screen = losses(logits, screens, torch.tensor([relation for _, relation in batch]))
        (clash + 0.4 * relation + 0.4 * screen).backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimiser.step()
        optimiser.zero_grad()
        recent.append([clash.item(), relation.item(), screen.item()])
        if step % 50 == 0:
            means = ", ".join(f"{loss:.3f}" for loss in torch.tensor(recent[-50:]).mean(0))
            print(f"Step {step} of {len(schedule)}, {time.monotonic() - started:.0f} s: losses {means}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=SHIPPED_ADAPTER)
    parser.add_argument("--passes", type=int, default=PASSES, help="0 writes an adapter that changes nothing")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--base-model", default=BASE_MODEL, help="a DeBERTa-v3 NLI model of twelve layers")
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    torch.manual_seed(SEED)

    labels = json.loads(model_file(options.base_model, "config.json").read_text())["label2id"]
    stages = STAGES if options.passes else STAGES[-1:]
    model = Model(options.base_model, stages, FROZEN_LAYERS, labels)
    if options.passes:
        tokenizer = load_tokenizer(model_file(options.base_model, "tokenizer.json"))
        sampler = Sampler(load_families("train"), load_stores(), SEED)
        fit(model, [b for _ in range(options.passes) for b in batches(sampler.draw(), tokenizer, sampler.random)])

    adapter = Adapter.save(options.output, model.adapter_tensors(), Settings(options.base_model, stages))
    if options.passes:
        calibrate(adapter)


if __name__ == "__main__":
    main()
