"""The judge that runs on this machine: a fine-tuned DeBERTa on ONNX Runtime, with no key and no PyTorch."""

from conflicts.judges.local.judge import LocalJudge

__all__ = ["LocalJudge"]
