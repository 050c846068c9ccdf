"""CSV as spreadsheets save it: any common delimiter, with titles above the header and empty rows below."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from common.errors import Invalid
from transfer.readers.columns import NAMES, field_of, plain
from transfer.readers.source import Row, Source

# The first occurs in no text, so that the commas in a file of one column stay part of it.
DELIMITERS = "\x1f,;\t|"
HEADER_WITHIN_LINES = 50
TOTAL = re.compile(r"(grand |sub)?totals?:?", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    names: list[str]

    @property
    def fields(self) -> set[str]:
        return {field for name in self.names if (field := field_of(name))}


def is_table(source: Source) -> bool:
    header = _find_header(source)
    return header is not None and len(header.fields) > 1


def read_table(source: Source) -> Iterator[Row]:
    header = _require_header(source)
    lines = islice(source.lines(), header.line, None)
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    while True:
        line = header.line + reader.line_num + 1
        try:
            cells = [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error:
            if source.line > line:  # It has swallowed other rows, and nothing tells where the next one starts.
                raise Invalid(f'Line {line}: a quote is not closed. Write a quote inside a cell as "".') from None
            yield Row(line, problem='A quote is out of place, or a cell is too long. Write a quote in a cell as "".')
        else:
            if any(cell.strip("-=`") for cell in cells) and cells != header.names:
                yield _row(line, header, cells)


def _row(line: int, header: Header, cells: list[str]) -> Row:
    if any(cells[len(header.names) :]):
        return Row(line, problem=f"There are more cells than columns. Quote text that has {header.delimiter!r} in it.")
    if TOTAL.fullmatch(cells[0]):
        return Row(line, problem="This is a row of totals, not a memory.")
    return Row(line, dict(zip(header.names, cells, strict=False)))


def _require_header(source: Source) -> Header:
    header = _find_header(source)
    if not header:
        raise Invalid(
            "This is not JSON or a Markdown list, and as CSV it has no header that names the column of text. "
            f"Call that column one of: {', '.join(NAMES['content'])}."
        )
    known = [plain(name) for name in header.names if field_of(name)]
    if twice := next((name for name in known if known.count(name) > 1), None):
        raise Invalid(f"Line {header.line}: two columns are called {twice}. Rename or remove one.")
    return header


def _find_header(source: Source) -> Header | None:
    """The first of the lines that name the most fields, since a title may read “Memory” too."""
    candidates = []
    for number, line in enumerate(source.head.split("\n")[:HEADER_WITHIN_LINES], start=1):
        for delimiter in DELIMITERS:
            with suppress(csv.Error):
                names = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                candidates.append(Header(number, delimiter, [name.strip() for name in names]))
    headers = [header for header in candidates if "content" in header.fields]
    return max(headers, key=lambda header: (len(header.fields), -header.line, len(header.names)), default=None)
