"""Trains the local judge's two adapters and calibrates them: `python -m training.train`. Run it again to resume."""

import argparse
import hashlib
import pickle
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import torch
from platformdirs import user_cache_path
from tokenizers import Tokenizer

from conflicts.judges.local.adapter import SHIPPED_ADAPTERS, Adapter
from conflicts.judges.local.encoding import load_tokenizer
from memories.hub import model_file
from training.calibrate import calibrate
from training.drawing import Scorer, draw, files_of
from training.examples import Example
from training.fitting import fit, score
from training.model import Model
from training.recipes import RECIPES, STAGES, Stage
from training.validation import Trial, run_trials

SEED = 0

T = TypeVar("T")


class Run:
    """Each stage keeps its examples, its checkpoint and at last its adapter in a folder under `work`."""

    def __init__(self, work: Path) -> None:
        self.work = work
        self.tokenizer: Tokenizer = load_tokenizer(model_file(RECIPES["reader"].base_model, "tokenizer.json"))

    def adapter(self, stage: Stage) -> Adapter:
        """Trains the stage, and those that it needs, unless that has been done."""
        adapter, recipe = Adapter(self.work / folder_name(stage), stage.role), RECIPES[stage.role]
        if not adapter.path.exists():
            examples = self.examples(stage)
            model = self._model(STAGES[stage.previous]) if stage.previous else _untrained(stage.role)
            fit(model, self.tokenizer, stage, examples, adapter.folder / "checkpoint.pt")
            adapter.save(model.adapter_tensors(), base_model=recipe.base_model, exits=recipe.exits)
        return adapter

    def examples(self, stage: Stage) -> list[Example]:
        return self._kept(
            f"{folder_name(stage)}/examples.pickle",
            lambda: draw(stage, self._scorer(stage.miner), self._scorer(stage.teacher)),
        )

    def trials(self, folder: Path) -> list[Trial]:
        reader, screener = Adapter(folder, "reader"), Adapter(folder, "screener")
        return self._kept(f"trials/{reader.digest[:8]}-{screener.digest[:8]}.pickle", lambda: run_trials(folder))

    def _kept(self, name: str, make: Callable[[], list[T]]) -> list[T]:
        path = self.work / name
        if not path.exists():
            made, draft = make(), path.with_suffix(".draft")
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(pickle.dumps(made))
            draft.replace(path)
        return pickle.loads(path.read_bytes())

    def _scorer(self, name: str) -> Scorer | None:
        return partial(score, self._model(STAGES[name]), self.tokenizer) if name else None

    def _model(self, stage: Stage) -> Model:
        checkpoint = self.adapter(stage).folder / "checkpoint.pt"
        model = _untrained(stage.role)
        model.load_state_dict(torch.load(checkpoint)["parameters"], strict=False)
        return model


def folder_name(stage: Stage) -> str:
    """It changes with the stage's recipe, its text and the stages that it needs, so that nothing stale is resumed."""
    needed = [folder_name(STAGES[name]) for name in (stage.previous, stage.miner, stage.teacher) if name]
    digest = hashlib.sha256(repr((stage, RECIPES[stage.role], needed)).encode())
    for path in files_of(stage):
        digest.update(path.read_bytes())
    return f"{stage.name}-{digest.hexdigest()[:8]}"


def _untrained(role: str) -> Model:
    torch.manual_seed(SEED)
    recipe = RECIPES[role]
    return Model(recipe.base_model, recipe.exits, recipe.frozen_layers, recipe.rank)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=SHIPPED_ADAPTERS, help="by default, the package's own folder")
    parser.add_argument("--work", type=Path, default=user_cache_path("tiebreak") / "training", help="for checkpoints")
    parser.add_argument("--only", choices=RECIPES, help="write one adapter; the output folder must hold the other")
    parser.add_argument("--stage", choices=STAGES, help="stop after this stage, and leave the output alone")
    parser.add_argument("--draw", action="store_true", help="with --stage, stop once its examples are drawn")
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    run = Run(options.work)
    if options.stage:
        (run.examples if options.draw else run.adapter)(STAGES[options.stage])
        return
    last = {stage.role: stage for stage in STAGES.values()}
    adapters = [run.adapter(last[role]) for role in ([options.only] if options.only else RECIPES)]
    options.output.mkdir(parents=True, exist_ok=True)
    for adapter in adapters:
        shutil.copy(adapter.path, options.output)
    calibration = calibrate(run.trials(options.output))
    calibration.save(options.output)
    print(calibration)


if __name__ == "__main__":
    main()
