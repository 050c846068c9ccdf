"""The first sheet of an Excel workbook."""

import warnings
import zipfile
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any

import openpyxl

from common.errors import Invalid, Refusal, TooLarge
from transfer.limits import MEGABYTE
from transfer.readers.remarks import Remark
from transfer.readers.source import Row, Source
from transfer.readers.tables import HEADER_WITHIN_LINES, Header, best_header, require_header

# A workbook's texts are held in memory, and a few bytes can name a cell that is any distance away.
MAX_UNPACKED_BYTES = 50 * MEGABYTE
MAX_ROWS, MAX_COLUMNS = 2**20, 1000

# These are about styles and extensions, which an import does not read.
warnings.filterwarnings("ignore", module="openpyxl")


def read_sheet(source: Source) -> Iterator[Row]:
    assert source.workbook
    rows = enumerate(_texts(source, source.workbook), start=1)
    top = list(islice(rows, HEADER_WITHIN_LINES))
    header = require_header(best_header(Header(number, cells) for number, cells in top), "The first sheet")
    source.remarks[Remark.OUTSIDE_ROWS] += sum(any(cells) for _, cells in top[: header.line - 1])
    for number, cells in chain(top[header.line :], rows):
        if header.is_data(cells):
            yield header.row(cells, line=number, sheet_row=number)


def _texts(source: Source, file: IO[bytes]) -> Iterator[list[str]]:
    if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > MAX_UNPACKED_BYTES:
        raise TooLarge(f"This workbook unpacks to more than {MAX_UNPACKED_BYTES // MEGABYTE} MB. Save it as CSV.")
    try:
        sheets = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False).worksheets
        sheet: Any = next(sheet for sheet in sheets if sheet.sheet_state == "visible")
        source.remarks[Remark.SHEET] += len(sheets) - 1
        sheet.reset_dimensions()  # Some programs understate them, which would hide rows.
        for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
            if number > MAX_ROWS or len(values) > MAX_COLUMNS:
                raise TooLarge(f"This sheet has more than {MAX_ROWS:,} rows or {MAX_COLUMNS:,} columns.")
            yield ["" if value is None else str(value).strip() for value in values]
    except Refusal:
        raise
    except Exception as error:  # openpyxl passes on whatever its XML and zip readers raise.
        raise Invalid("This workbook is damaged. Save it again, or as CSV.") from error
