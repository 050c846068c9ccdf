import csv
import io
from collections.abc import Iterable, Iterator, Sequence

from django.http import StreamingHttpResponse

from common.downloads import download

FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def csv_download(filename: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> StreamingHttpResponse:
    def lines() -> Iterator[str]:
        yield "\ufeff" + _line(header)  # Excel reads a file as UTF-8 only when it starts with this mark.
        yield from map(_line, rows)

    return download(filename, "text/csv; charset=utf-8", lines())


def _line(cells: Sequence[object]) -> str:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(_as_text(str(cell)) for cell in cells)
    return line.getvalue()


def _as_text(cell: str) -> str:
    """The apostrophe stops a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(FORMULA_STARTS) else cell
