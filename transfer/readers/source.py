"""A file's bytes as numbered lines of text."""

import codecs
import gzip
import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import IO, Any, cast

import charset_normalizer

from common.errors import Invalid
from transfer.limits import MEGABYTE, require_importable_size

MAX_ROW_CHARACTERS = 8 * MEGABYTE
# The member of an OpenMemory (mem0) backup that has each memory's app and categories by name.
OPENMEMORY_MEMBER = "memories.jsonl.gz"
UNDECODED = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, Any] = field(default_factory=dict)
    problem: str = ""


class Source:
    def __init__(self, file: IO[bytes], encoding: str = "") -> None:
        self.line = 0
        """The line of what was last read."""
        self._at_line_start = True
        with _reporting_damage():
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
    # Guessing among all code pages misreads short Western files, so any other has to be named.
    unicode = json.detect_encoding(sample)
    text = codecs.getincrementaldecoder(unicode)("replace").decode(sample)
    is_unicode = "\ufffd" not in text or re.search("[^\0-\x7f\ufffd]", text)
    if is_unicode and "\0\0" not in text:
        return unicode
    if charset_normalizer.from_bytes(sample, cp_isolation=["cp1252"]):
        return "windows-1252"
    raise Invalid("This is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8, or name its encoding.")


def _unpacked(file: IO[bytes]) -> IO[bytes]:
    magic = file.read(4)
    file.seek(0)
    if magic == b"PK\3\4":
        file = _openmemory_member(file)
    elif not magic.startswith(b"\x1f\x8b"):
        return file
    return cast(IO[bytes], gzip.GzipFile(fileobj=file, mode="rb"))


def _openmemory_member(file: IO[bytes]) -> IO[bytes]:
    try:
        return zipfile.ZipFile(file).open(OPENMEMORY_MEMBER)
    except (KeyError, RuntimeError):  # RuntimeError: it is encrypted, or packed in a way that Python cannot read.
        raise Invalid("This is a spreadsheet or a zip file. Save a spreadsheet as CSV; unpack a zip file.") from None


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError):
        raise Invalid("This compressed file is damaged or cut short.") from None
