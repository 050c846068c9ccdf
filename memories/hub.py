"""Finds model files, in a folder or on the model hub, and opens them on ONNX Runtime."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

# Both would report to their makers, and both look for this when they are imported. So import them nowhere else.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

import onnxruntime
from filelock import FileLock
from huggingface_hub import hf_hub_download, try_to_load_from_cache

from common.cores import usable_cores

PROVIDERS = ["CPUExecutionProvider"]
RUNTIME_VERSION = onnxruntime.__version__


class ModelUnavailable(Exception):
    pass


def model_file(source: str, filename: str) -> Path:
    """`source` is a folder or a hub repository. A file that was downloaded once needs no network again."""
    if Path(source).is_dir():
        path = Path(source, filename)
        if not path.is_file():
            raise ModelUnavailable(f"The model folder {source} has no {filename}.")
        return path
    try:
        cached = try_to_load_from_cache(source, filename)
        return Path(cached if isinstance(cached, str) else hf_hub_download(source, filename))
    except Exception as error:  # The hub client raises its own errors, its HTTP library's and the file system's.
        raise ModelUnavailable(
            f"Could not download {filename} of {source} from the model hub ({type(error).__name__}). "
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
