"""A memory's metadata: any JSON object of the caller's that is small enough and that PostgreSQL can hold."""

import json
from typing import Any

MAX_METADATA_BYTES = 8192


def size_of(metadata: dict[str, Any]) -> int:
    return len(_compact(metadata).encode())


def objection_to(metadata: Any) -> str:
    """Why it cannot be stored, or nothing."""
    if not isinstance(metadata, dict):
        return "This must be a JSON object."
    try:
        size = size_of(metadata)
    except ValueError:
        return "This holds a number that is too large, or half of a surrogate pair."
    if "\\u0000" in _compact(metadata).replace("\\\\", ""):
        return "This holds a NUL character."
    return (
        f"This is {size:,} bytes of JSON, and the limit is {MAX_METADATA_BYTES:,}." if size > MAX_METADATA_BYTES else ""
    )


def _compact(metadata: dict[str, Any]) -> str:
    return json.dumps(metadata, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
