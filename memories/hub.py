"""Finds model files, in a folder or on the model hub, and opens them on ONNX Runtime."""

import os
from pathlib import Path

import onnxruntime
from huggingface_hub import hf_hub_download, try_to_load_from_cache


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


def open_session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = min(os.cpu_count() or 1, 4)
    # Web threads, workers and PostgreSQL share the cores, so idle inference threads must sleep instead of spinning.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
