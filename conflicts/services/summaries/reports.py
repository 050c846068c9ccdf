"""A day's conflict report, in the shape that Memanto gave it."""

from collections.abc import Iterator
from typing import Any

from common.errors import NotFound
from common.links import public_url
from conflicts.models import Conflict
from conflicts.services.scans.coverage import Coverage


def report_entries(coverage: Coverage, *, only_open: bool = False) -> Iterator[dict[str, Any]]:
    places = {number: index for index, number in enumerate(_numbers(coverage))}
    conflicts = coverage.conflicts().filter(number__lte=max(places, default=0)).with_sides().order_by("number")
    for conflict in (conflicts.open() if only_open else conflicts).iterator(chunk_size=200):
        if conflict.number in places:
            yield {"index": places[conflict.number], **_entry(conflict)}


def conflict_at(coverage: Coverage, index: int) -> Conflict:
    numbers = _numbers(coverage)[index : index + 1]
    conflict = coverage.conflicts().filter(number__in=numbers).first()
    if not conflict:
        raise NotFound(f"The report of {coverage.date} has no entry with the index {index}.")
    return conflict


def _numbers(coverage: Coverage) -> list[int]:
    """The numbers of the report's conflicts, including those that the agent may not read, so no index shifts."""
    return list(coverage.all_conflicts().order_by("number").values_list("number", flat=True))


def _entry(conflict: Conflict) -> dict[str, Any]:
    entry = {
        "type": conflict.kind,
        "title": conflict.title,
        "description": conflict.description,
        "recommendation": conflict.advice.recommendation,
    }
    for name, memory in (("old", conflict.old), ("new", conflict.new)):
        entry |= {
            f"{name}_memory_id": str(memory.pk),
            f"{name}_content": memory.content,
            f"{name}_created_at": memory.created_at.isoformat(timespec="seconds"),
            f"{name}_source": memory.source or "unknown",
        }
    return {
        **entry,
        "resolved": not conflict.is_open,
        "resolution": conflict.ruling.choice if conflict.ruling else None,
        "id": str(conflict.pk),
        "number": conflict.number,
        "status": conflict.status,
        "severity": conflict.severity,
        "user_id": conflict.new.user_id or None,
        "review_url": public_url("review", conflict.pk),
    }
