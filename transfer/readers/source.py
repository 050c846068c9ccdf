"""A file's bytes as numbered lines of text."""

import gzip
import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import IO, Any, cast

import chardet

from common.errors import Invalid
from transfer.limits import MEGABYTE, require_importable_size
from transfer.readers.remarks import Remark

MAX_ROW_CHARACTERS = 8 * MEGABYTE
# The member of an OpenMemory (mem0) backup that has each memory's app and categories by name.
OPENMEMORY_MEMBER = "memories.jsonl.gz"
WORKBOOK_MEMBER = "xl/workbook.xml"
ZIP_MARK = b"PK\3\4"
UNDECODED = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, Any] = field(default_factory=dict)
    problem: str = ""
    sheet_row: int | None = None
    """Its number in a spreadsheet, where a cell of several lines is still one row."""
    ref: str = ""
    """Its id in the store that it comes from, if an edit there keeps the id."""


class Source:
    def __init__(self, file: IO[bytes], encoding: str = "") -> None:
        self.line = 0
        """The line of what was last read."""
        self.remarks: Counter[Remark] = Counter()
        self._at_line_start = True
        with _reporting_damage():
            self.workbook = file if _is_workbook(file) else None
            if self.workbook:
                file, encoding = io.BytesIO(), "utf-8"
            self._bytes = _unpacked(file)
            sample = self._bytes.read(MEGABYTE)
            self._bytes.seek(0)
        self.encoding = encoding or _encoding_of(sample)
        self.head = re.sub("\r\n?", "\n", sample.decode(self.encoding, "replace")).lstrip("\ufeff")
        # Escaping bad bytes, instead of failing on them while reading ahead, lets `piece` name their line.
        self._text = io.TextIOWrapper(self._bytes, self.encoding, errors="surrogateescape")

    def piece(self, limit: int) -> str:
        """The rest of the line, or `limit` characters of it. Empty at the end of the file."""
        try:
            with _reporting_damage():
                text = self._text.readline(limit)
        except UnicodeError:
            raise self._wrong_encoding() from None
        require_importable_size(self._bytes.tell())  # A small compressed file can hold a huge one.
        if text and self._at_line_start:
            self.line += 1
            text = text.lstrip("\ufeff")
        self._at_line_start = text.endswith("\n")
        if UNDECODED.search(text):
            raise self._wrong_encoding()
        return text

    def lines(self) -> Iterator[str]:
        while text := self.piece(MAX_ROW_CHARACTERS + 1):
            require_row_size(len(text), self.line)
            yield text

    def _wrong_encoding(self) -> Invalid:
        return Invalid(f"Line {self.line} is not {self.encoding} text. Save the file as UTF-8, or name its encoding.")


def require_row_size(characters: int, line: int) -> None:
    if characters > MAX_ROW_CHARACTERS:
        raise Invalid(f"Line {line}: this row runs on for more than {MAX_ROW_CHARACTERS // MEGABYTE} MB.")


def is_text_encoding(name: str) -> bool:
    try:
        b"text".decode(name, "replace")
    except (LookupError, ValueError):
        return False
    return True


def _encoding_of(sample: bytes) -> str:
    # Among the DOS and Mac code pages too, it would misread a short file's curly quote or euro sign.
    name = chardet.detect(sample, max_bytes=MEGABYTE, encoding_era=chardet.EncodingEra.MODERN_WEB)["encoding"]
    if not name:
        raise Invalid("This is not text. If it is, save it as UTF-8, or name its encoding.")
    # The sample is only the start of the file, and ASCII is a part of UTF-8.
    return name.lower().replace("ascii", "utf-8")


def _is_workbook(file: IO[bytes]) -> bool:
    found = file.read(4) == ZIP_MARK and WORKBOOK_MEMBER in zipfile.ZipFile(file).namelist()
    file.seek(0)
    return found


def _unpacked(file: IO[bytes]) -> IO[bytes]:
    magic = file.read(4)
    file.seek(0)
    if magic == ZIP_MARK:
        file = _openmemory_member(file)
    elif not magic.startswith(b"\x1f\x8b"):
        return file
    return cast(IO[bytes], gzip.GzipFile(fileobj=file, mode="rb"))


def _openmemory_member(file: IO[bytes]) -> IO[bytes]:
    try:
        return zipfile.ZipFile(file).open(OPENMEMORY_MEMBER)
    except (KeyError, RuntimeError):  # RuntimeError: it is encrypted, or packed in a way that Python cannot read.
        raise Invalid("This is a zip file. Unpack it, or save a spreadsheet as .xlsx or CSV.") from None


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError):
        raise Invalid("This compressed file is damaged or cut short.") from None
