"""A memory as mem0's `get_all()` or its vector store gives it."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import Any

from transfer.readers.remarks import Remark
from transfer.readers.source import Row

MARKS = ("hash", "user_id", "agent_id", "run_id")
KEPT_AS_METADATA = ("id", "hash", "run_id", "actor_id", "attributed_to", "role")
PAYLOAD_FIELDS = (*KEPT_AS_METADATA, "user_id", "agent_id", "created_at", "updated_at", "expiration_date")


def recognises(record: dict[str, Any]) -> bool:
    payload = record.get("payload")
    fields, text = (payload, "data") if isinstance(payload, dict) else (record, "memory")
    return isinstance(record.get("id"), str) and text in fields and any(mark in fields for mark in MARKS)


def rows(record: dict[str, Any], line: int, remarks: Counter[Remark]) -> Iterator[Row]:
    cells = dict(record) if "memory" in record else _from_payload(record)
    own = {key: value for key in KEPT_AS_METADATA if (value := cells.pop(key, None)) is not None}
    metadata = cells.get("metadata") or {}
    cells["metadata"] = (metadata if isinstance(metadata, dict) else {"metadata": metadata}) | {"mem0": own}
    # mem0 keeps a memory through the day that this names.
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        cells["expiration_date"] = str(date.fromisoformat(cells["expiration_date"]) + timedelta(days=1))
    if cells.get("event") == "DELETE":
        cells["status"] = "deleted"
    yield Row(line, cells, ref=record["id"])


def _from_payload(record: dict[str, Any]) -> dict[str, Any]:
    """The store keeps the caller's metadata among its own keys."""
    metadata = dict(record["payload"])
    cells = {key: metadata.pop(key) for key in PAYLOAD_FIELDS if key in metadata}
    return cells | {"id": record["id"], "memory": metadata.pop("data"), "metadata": metadata}
