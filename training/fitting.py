"""Batches, the loss and the training loop."""

import json
import time
from collections.abc import Sequence
from pathlib import Path
from random import Random

import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from conflicts.judges.local.adapter import RELATIONS
from conflicts.judges.local.encoding import Encoded, encode
from conflicts.judges.local.spans import STRONGEST_TOKENS
from training.examples import Example, Side
from training.model import Model, Output
from training.recipes import RECIPES, Stage

WARM_UP_STEPS = 20
SMOOTHING = 0.01
LOOK_ALIKE_WEIGHT = 0.1
"""Early layers cannot tell a look-alike from a conflict, and a screen that is pressed to will lose conflicts."""
TEACHER_WEIGHT = 0.6
STEPS_PER_CHECKPOINT = 25

Batch = list[tuple[Encoded, Example]]


def batches(examples: Sequence[Example], size: int, tokenizer: Tokenizer) -> list[list[tuple[Encoded, int]]]:
    """Examples of like length go together, since padding costs as much as text. Each comes with its place."""
    encoded = [(encode(tokenizer, e.old.claim, e.new.claim), place) for place, e in enumerate(examples)]
    random = Random(0)
    random.shuffle(encoded)
    encoded.sort(key=lambda item: len(item[0].ids))
    result = [encoded[start : start + size] for start in range(0, len(encoded), size)]
    random.shuffle(result)
    return result


@torch.no_grad()
def score(model: Model, tokenizer: Tokenizer, examples: Sequence[Example]) -> Tensor:
    probabilities = torch.zeros(len(examples), len(RELATIONS))
    for batch in batches(examples, 16, tokenizer):
        probabilities[[place for _, place in batch]] = model([encoded.ids for encoded, _ in batch]).logits.softmax(1)
    return probabilities


def fit(model: Model, tokenizer: Tokenizer, stage: Stage, examples: Sequence[Example], checkpoint: Path) -> None:
    """Goes on from the checkpoint, if there is one. Beside it goes each verdict that was given before learning."""
    parameters = model.trained_parameters()
    optimiser = torch.optim.AdamW(parameters.values(), betas=(0.9, 0.99), fused=True)
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        model.load_state_dict(saved["parameters"], strict=False)
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["step"]
    schedule = batches(examples, RECIPES[stage.role].batch_size, tokenizer)
    first_rate, last_rate = stage.learning_rates
    losses, verdicts, started = [], [], time.monotonic()
    for step, places in enumerate(schedule[done:], start=done + 1):
        rate = first_rate + (last_rate - first_rate) * step / len(schedule)
        optimiser.param_groups[0]["lr"] = rate * min(1, step / WARM_UP_STEPS)
        batch = [(encoded, examples[place]) for encoded, place in places]
        output = model([encoded.ids for encoded, _ in batch])
        loss = relation_loss(output, [example for _, example in batch])
        if stage.role == "reader":
            loss = loss + marks_loss(output.marks, batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters.values(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        losses.append(loss.item())
        verdicts += map(_verdict, (example for _, example in batch), output.logits.detach())
        if step % STEPS_PER_CHECKPOINT == 0 or step == len(schedule):
            draft = checkpoint.with_suffix(".draft")
            torch.save({"step": step, "parameters": parameters, "optimiser": optimiser.state_dict()}, draft)
            draft.replace(checkpoint)
            with checkpoint.with_name("verdicts.jsonl").open("a", encoding="utf-8") as file:
                file.writelines(verdicts)
            seconds, mean = time.monotonic() - started, sum(losses) / len(losses)
            print(f"{stage.name}: step {step} of {len(schedule)}, {seconds:.0f} s, loss {mean:.3f}", flush=True)
            losses, verdicts = [], []


def relation_loss(output: Output, examples: Sequence[Example]) -> Tensor:
    """Above all whether the pair clashes; then which relation it has, and whether each screen should pass it on."""
    logits, targets = output.logits, torch.stack([_target(example) for example in examples])
    clash_odds = logits[:, 2:].logsumexp(1) - logits[:, :2].logsumexp(1)
    clashes = targets[:, 2:].sum(1) * (1 - 2 * SMOOTHING) + SMOOTHING
    loss = functional.binary_cross_entropy_with_logits(clash_odds, clashes)
    loss += 0.6 * functional.cross_entropy(logits, targets, label_smoothing=SMOOTHING)
    weights = torch.tensor([LOOK_ALIKE_WEIGHT if e.look_alike and e.relation == "compatible" else 1 for e in examples])
    for odds in output.screens:
        loss += 0.4 * functional.binary_cross_entropy_with_logits(odds, 1 - targets[:, 0], weights)
    return loss


def marks_loss(marks: Tensor, batch: Batch) -> Tensor:
    """For each side of a clash: which of its tokens are not in dispute, and whether any are."""
    loss = torch.zeros(())
    for row, (encoded, example) in zip(marks, batch, strict=True):
        for number, side in enumerate((example.old, example.new)):
            if example.clashes and side.span is not None:
                words = _undisputed_words(side)
                tokens = {n: words[at[1]] for n, at in enumerate(encoded.origins) if at and at[0] == number}
                odds = row[list(tokens)]
                strongest = odds.topk(min(STRONGEST_TOKENS, len(odds))).values.mean()
                loss = loss + functional.binary_cross_entropy_with_logits(odds, torch.tensor([*tokens.values()]))
                loss = loss + 0.5 * functional.binary_cross_entropy_with_logits(strongest, torch.tensor(max(words)))
    return loss / len(batch)


def _undisputed_words(side: Side) -> list[float]:
    words = side.text.split()
    if not side.span:
        return [0.0] * len(words)
    first = len(f"{side.text[: side.text.index(side.span)]}x".split()) - 1
    return [float(not first <= place < first + len(side.span.split())) for place in range(len(words))]


def _target(example: Example) -> Tensor:
    labelled = functional.one_hot(torch.tensor(RELATIONS.index(example.relation)), len(RELATIONS)).float()
    return labelled.lerp(torch.tensor(example.taught), TEACHER_WEIGHT) if example.taught else labelled


def _verdict(example: Example, logits: Tensor) -> str:
    row = {"source": example.source, "old": example.old.text, "new": example.new.text, "label": example.relation}
    return json.dumps(row | {"clash": round(logits.softmax(0)[2:].sum().item(), 3)}) + "\n"
