"""Finds model files, in a folder or on the model hub, checks them, and opens them on ONNX Runtime."""

import hashlib
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

# Both would report to their makers, and both look for this when they are imported. So import them nowhere else.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

import onnxruntime
from filelock import FileLock
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from platformdirs import user_cache_path

from common.cores import usable_cores

PROVIDERS = ["CPUExecutionProvider"]
RUNTIME_VERSION = onnxruntime.__version__


@dataclass(frozen=True)
class Pin:
    revision: str
    checksums: dict[str, str]
    """The SHA-256 of each file that Tiebreak runs on."""


# Stored vectors fit only these weights, and so do the judge's adapters.
PINS = {
    "Xenova/all-MiniLM-L6-v2": Pin(
        "751bff37182d3f1213fa05d7196b954e230abad9",
        {
            "onnx/model.onnx": "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
            "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
        },
    ),
    "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli": Pin(
        "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7",
        {
            "model.safetensors": "c03cd208bf920b4fbbb182a0535859a566e8acc3477d2b536bf87b769978524b",
            "tokenizer.json": "7aa118770f066a74530d161c7d0b994d0629cc0ff3a0df213f184192773f960a",
        },
    ),
    "cross-encoder/nli-deberta-v3-xsmall": Pin(
        "a150876415327c80daeff35ca6f68f5ed8cf5c24",
        {
            "model.safetensors": "4e4fc4977f8d29d2a164255c8f69b9d6c158deeb309bb5e70445b94666ccd9e9",
            "tokenizer.json": "5124ef2ead1a10a717703bc436de7f353da76d6340e4587719b42b1693707964",
        },
    ),
}


class ModelUnavailable(Exception):
    pass


def model_file(source: str, filename: str, *, copy_of: str = "") -> Path:
    """A file of a folder or a hub repository. One that was downloaded once needs no network again.

    It must have its pinned checksum, if `source` has a pin or stands in for the pinned model `copy_of`.
    """
    original = copy_of or source
    expected = PINS[original].checksums.get(filename) if original in PINS else None
    for path in local_copies(source, filename):
        if not expected or checksum(path) == expected:
            return path
    path = _in_folder(source, filename) if Path(source).is_dir() else _download(source, filename)
    if expected and checksum(path) != expected:
        raise ModelUnavailable(
            f"{path.resolve()} is not the {filename} that Tiebreak was made for: its SHA-256 should be {expected}. "
            f"Delete it, or replace it with that file of {original} at revision {PINS[original].revision}."
        )
    return path


def local_copies(source: str, filename: str) -> list[Path]:
    """The copies of a model's file that are on this machine, unchecked."""
    if Path(source).is_dir():
        return [path for path in [Path(source, filename)] if path.is_file()]
    # The same file may have been downloaded from the main branch, at another revision.
    revisions = [PINS[source].revision, "main"] if source in PINS else ["main"]
    with suppress(ValueError, OSError):  # A download then says what is wrong with the name or the cache.
        cached = [try_to_load_from_cache(source, filename, revision=revision) for revision in revisions]
        return [Path(path) for path in dict.fromkeys(cached) if isinstance(path, str)]
    return []


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def cache_folder() -> Path:
    """Where models are kept once they are built."""
    return user_cache_path("tiebreak") / "models"


def _in_folder(folder: str, filename: str) -> Path:
    path = Path(folder, filename)
    if not path.is_file():
        raise ModelUnavailable(f"The model folder {folder} has no {filename}.")
    return path


def _download(repository: str, filename: str) -> Path:
    revision = PINS[repository].revision if repository in PINS else None
    try:
        return Path(hf_hub_download(repository, filename, revision=revision))
    except Exception as error:  # The hub client raises its own errors, its HTTP library's and the file system's.
        raise ModelUnavailable(
            f"Could not download {filename} of {repository} from the model hub ({type(error).__name__}). "
            "Check the model's name and the network connection, or name a folder that holds the model."
        ) from error


def save_for_sharing(model: bytes | Path, target: Path) -> None:
    """Write the weights beside the graph, in the layout that the kernels read.

    ONNX Runtime maps such a file instead of copying it, so all processes on a machine share one copy.
    """
    options = _options()
    # Any higher level would suit only this processor.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(target)
    options.add_session_config_entry(
        "session.optimized_model_external_initializers_file_name", f"{target.stem}.weights"
    )
    options.add_session_config_entry("session.save_external_prepacked_constant_initializers", "1")
    onnxruntime.InferenceSession(model, options, providers=PROVIDERS)


def built_once(folder: Path, build: Callable[[Path], None]) -> Path:
    """Unless the folder is there, have `build` fill a draft of it. Other processes wait, and then find it whole."""
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.parent / "build.lock"):
            if not folder.is_dir():
                draft = folder.with_name("draft")
                shutil.rmtree(draft, ignore_errors=True)  # Left by a build that was killed.
                draft.mkdir()
                try:
                    build(draft)
                    draft.rename(folder)
                finally:
                    shutil.rmtree(draft, ignore_errors=True)
    return folder


def open_session(path: Path) -> onnxruntime.InferenceSession:
    return onnxruntime.InferenceSession(path, _options(), providers=PROVIDERS)


def _options() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = min(usable_cores(), 4)
    # Web threads, workers and PostgreSQL share the cores, so idle inference threads must sleep instead of spinning.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 3
    return options
