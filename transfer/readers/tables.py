"""What CSV files and spreadsheets share: a header somewhere near the top, and rows of cells under it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from common.errors import Invalid
from transfer.readers.columns import NAMES, field_of, plain
from transfer.readers.source import Row

HEADER_WITHIN_LINES = 50
TOTAL = re.compile(r"(grand |sub)?totals?:?", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    line: int
    names: list[str]
    delimiter: str = ""

    @cached_property
    def fields(self) -> set[str]:
        return {field for name in self.names if (field := field_of(name))}

    def is_data(self, cells: list[str]) -> bool:
        """Not an empty row, a rule, or the header again."""
        return any(cell.strip("-=`") for cell in cells) and cells != self.names

    def row(self, cells: list[str], *, line: int, sheet_row: int) -> Row:
        if TOTAL.fullmatch(cells[0]):
            return Row(line, problem="This is a row of totals, not a memory.", sheet_row=sheet_row)
        names = [*self.names, *[""] * (len(cells) - len(self.names))]
        named = {names[place] or f"column {place + 1}": cell for place, cell in enumerate(cells)}
        return Row(line, named, sheet_row=sheet_row)


def best_header(candidates: Iterable[Header]) -> Header | None:
    """The first of the lines that name the most fields, since a title may read “Memory” too."""
    headers = [header for header in candidates if "content" in header.fields]
    return max(headers, key=lambda header: (len(header.fields), -header.line, len(header.names)), default=None)


def require_header(header: Header | None, table: str = "This table") -> Header:
    if not header:
        raise Invalid(
            f"{table} has no header that names the column of text. "
            f"Call that column one of: {', '.join(NAMES['content'])}."
        )
    seen = set()
    for name in map(plain, filter(field_of, header.names)):
        if name in seen:
            raise Invalid(f"Line {header.line}: two columns are called {name}. Rename or remove one.")
        seen.add(name)
    return header
