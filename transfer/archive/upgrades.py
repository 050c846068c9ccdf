"""Reads version 1 of the full export as the present version."""

from typing import Any

from accounts.actors import ActorKind
from conflicts.models import Conflict
from memories.models import Change, Memory
from memories.models.state import TIME_COLUMNS
from transfer.archive.tables import END, Table

Cells = dict[str, Any]

ADDED_TABLES = ("repeat", "triage_rule", "spot_check", "file_entry")
ADDED_CELLS: dict[str, Cells] = {
    "memory": {
        "fact_key": "",
        "user_id": "",
        "had_user": False,
        "metadata": {},
        "valid_from": None,
        "valid_to": None,
        "file": "",
        "line": None,
    },
    "change": {
        f"{column}_{side}": None for column in (*TIME_COLUMNS, "valid_from", "valid_to") for side in ("before", "after")
    },
    "conflict": {
        "new_was_later": True,
        "partial": False,
        "old_says_more": False,
        "new_says_more": False,
        "old_span": "",
        "new_span": "",
        "was_reopened": False,
        "rule": None,
    },
    "ruling": {"rule": None},
}


def upgraded_cells(table: str, cells: Cells) -> Cells:
    """A row as it is read. What depends on other rows is left to `complete`."""
    if table == "policy":
        return cells | {"name": cells.get("rule")}
    if table == "decision":
        # Version 1 does not give a key's role. A key that was pinned to an agent shows by that agent's name.
        by_agent_key = cells.get("actor_kind") == ActorKind.KEY and bool(cells.get("agent"))
        return cells | {"by_agent_key": by_agent_key, "rule": ""}
    if table == END and isinstance(cells.get("counts"), dict):
        return cells | {"counts": dict.fromkeys(ADDED_TABLES, 0) | cells["counts"]}
    return cells | ADDED_CELLS.get(table, {})


def complete(table: Table, rows: list[Cells]) -> None:
    """Fill in what follows from the memories, which are stored by now. Version 1 knows only their last times."""
    if table.model is Change:
        memories = _memories(rows, "memory_id")
        for row in rows:
            for column in TIME_COLUMNS:
                row[f"{column}_before"] = row[f"{column}_after"] = getattr(memories[row["memory_id"]], column)
    elif table.model is Conflict:
        memories = _memories(rows, "old_id", "new_id")
        for row in rows:
            row["new_was_later"] = memories[row["new_id"]].stated_at >= memories[row["old_id"]].stated_at


def _memories(rows: list[Cells], *columns: str) -> dict[Any, Memory]:
    return Memory.objects.only("stated_at", *TIME_COLUMNS).in_bulk({row[column] for row in rows for column in columns})
