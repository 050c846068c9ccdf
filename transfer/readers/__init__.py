"""Turns a file into rows, in constant memory. No message quotes a row, because messages outlive erasure."""

import re
from collections.abc import Callable, Iterator
from pathlib import PurePath

from django.db.models import TextChoices

from transfer.readers import csv_rows, json_rows, markdown_rows
from transfer.readers.source import Row, Source

ARCHIVE_MARK = "tiebreak_export"


class Format(TextChoices):
    JSON_LINES = "json_lines", "JSON Lines"
    JSON = "json", "JSON"
    CSV = "csv", "CSV"
    MARKDOWN = "markdown", "Markdown list"
    MEMORY_MD = "memory_md", "MEMORY.md"
    ARCHIVE = "archive", "Full export"


READERS: dict[Format, Callable[[Source], Iterator[Row]]] = {
    Format.JSON_LINES: json_rows.read_lines,
    Format.JSON: json_rows.read_document,
    Format.CSV: csv_rows.read_table,
    Format.MARKDOWN: markdown_rows.read_bullets,
    Format.MEMORY_MD: markdown_rows.read_memory_md,
    Format.ARCHIVE: json_rows.read_lines,
}


def format_of(source: Source, filename: str) -> Format:
    """Goes by the content where that is telling, since files get renamed."""
    suffix = PurePath(filename.lower().removesuffix(".gz")).suffix
    lines = (line.strip() for line in source.head.split("\n"))
    first = next((line for line in lines if line and not json_rows.is_remark(line)), "")
    if re.match(rf'\{{\s*"{ARCHIVE_MARK}"\s*:', first):
        return Format.ARCHIVE
    if markdown_rows.is_memory_md(source.head):
        return Format.MEMORY_MD
    if suffix in (".jsonl", ".ndjson") and first != "{" and not first.startswith("["):
        return Format.JSON_LINES
    if re.match(r"\{|\[\s*(\{|\"|\]|$)", first) or suffix == ".json":
        return Format.JSON_LINES if json_rows.is_whole_row(first) else Format.JSON
    if suffix in (".csv", ".tsv"):
        return Format.CSV
    if suffix in (".md", ".markdown") or (markdown_rows.has_bullets(source.head) and not csv_rows.is_table(source)):
        return Format.MARKDOWN
    return Format.CSV
