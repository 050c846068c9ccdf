"""Reads the rows of earlier versions of the full export as rows of the present one."""

from typing import Any

Cells = dict[str, Any]


def upgraded_row(table: str, cells: Cells, version: int) -> Cells:
    if version == 1 and table == "policy":
        return cells | {"name": cells.get("rule")}
    return cells
