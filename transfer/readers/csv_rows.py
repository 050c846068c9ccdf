"""CSV as spreadsheets save it: any common delimiter, with titles above the header and empty rows below."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, islice, pairwise, tee

from common.errors import Invalid
from transfer.readers.columns import field_of
from transfer.readers.remarks import Remark
from transfer.readers.source import Row, Source
from transfer.readers.tables import HEADER_WITHIN_LINES, Header, best_header, require_header
from transfer.readers.values import NAME_FIELDS

# The first occurs in no text, so that the commas in a file of one column stay part of it.
DELIMITERS = "\x1f,;\t|"
COLUMN_NAMES = re.compile(r'"?[\w ]{0,40}"?([,;\t|]"?\w[\w ]{0,40}"?)+')


def is_table(source: Source) -> bool:
    header = find_header(source)
    return header is not None and len(header.fields) > 1


def starts_with_column_names(source: Source) -> bool:
    """The first line looks like a header, which unlike prose has no space after its commas."""
    return bool(COLUMN_NAMES.fullmatch(source.head.strip().partition("\n")[0][:1000]))


def read_table(source: Source) -> Iterator[Row]:
    header = require_header(find_header(source))
    lines = source.lines()
    titles = list(islice(lines, header.line))[:-1]
    source.remarks[Remark.OUTSIDE_ROWS] += sum(bool(re.search(r"\w", title)) for title in titles)
    lines, as_written = tee(lines)
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    for sheet_row in count(header.line + 1):
        line = header.line + reader.line_num + 1
        try:
            cells = [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error:
            if source.line > line:  # It has swallowed other rows, and nothing tells where the next one starts.
                raise Invalid(f'Line {line}: a quote is not closed. Write a quote inside a cell as "".') from None
            next(as_written)
            problem = 'A quote is out of place, or a cell is too long. Write a quote in a cell as "".'
            yield Row(line, problem=problem, sheet_row=sheet_row)
            continue
        text = "".join(islice(as_written, header.line + reader.line_num + 1 - line))
        if not header.is_data(cells):
            continue
        if problem := _sign_of_shift(header, cells, text):
            yield Row(line, problem=f"{problem} Quote text that has {header.delimiter!r} in it.", sheet_row=sheet_row)
        else:
            yield header.row(cells, line=line, sheet_row=sheet_row)


def _sign_of_shift(header: Header, cells: list[str], text: str) -> str:
    """An unquoted delimiter cuts a text short, and moves the rest of it into the next column."""
    if len(cells) > len(header.names):  # Even if the last is empty.
        return f"There are {len(cells)} cells for {len(header.names)} columns."
    for (name, cell), (next_name, following) in pairwise(zip(header.names, cells, strict=False)):
        is_prose = following[:1].islower() and len(following.split()) > 2 and field_of(next_name) in NAME_FIELDS
        if is_prose and field_of(name) == "content" and f"{cell}{header.delimiter} {following}" in text:
            return "The text seems to run on into the next column."
    return ""


def find_header(source: Source) -> Header | None:
    candidates = []
    for number, line in enumerate(source.head.split("\n")[:HEADER_WITHIN_LINES], start=1):
        for delimiter in DELIMITERS:
            with suppress(csv.Error):
                names = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                candidates.append(Header(number, [name.strip() for name in names], delimiter))
    return best_header(candidates)
