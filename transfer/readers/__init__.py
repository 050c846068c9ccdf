"""Turns a file into rows. No message quotes a row, because messages outlive erasure."""

import re
from collections.abc import Callable, Iterator
from pathlib import PurePath

from django.db.models import TextChoices

from transfer.readers import csv_rows, json_rows, markdown, memory_md_rows, sheet_rows, text_rows
from transfer.readers.source import Row, Source

ARCHIVE_MARK = "tiebreak_export"
JSON_START = re.compile(r"\{|\[\s*(\{|\"|\]|$)")


class Format(TextChoices):
    JSON_LINES = "json_lines", "JSON Lines"
    JSON = "json", "JSON"
    CSV = "csv", "CSV"
    XLSX = "xlsx", "Excel"
    MARKDOWN = "markdown", "Markdown"
    MEMORY_MD = "memory_md", "MEMORY.md"
    TEXT = "text", "Plain text"
    ARCHIVE = "archive", "Full export"


READERS: dict[Format, Callable[[Source], Iterator[Row]]] = {
    Format.JSON_LINES: json_rows.read_lines,
    Format.JSON: json_rows.read_document,
    Format.CSV: csv_rows.read_table,
    Format.XLSX: sheet_rows.read_sheet,
    Format.MARKDOWN: markdown.read_markdown,
    Format.MEMORY_MD: memory_md_rows.read_memory_md,
    Format.TEXT: text_rows.read_text,
    Format.ARCHIVE: json_rows.read_lines,
}


def format_of(source: Source, filename: str) -> Format:
    """Goes by the content where that is telling, since files get renamed."""
    if source.workbook:
        return Format.XLSX
    suffix = PurePath(filename.lower().removesuffix(".gz")).suffix
    lines = (line.strip() for line in source.head.split("\n"))
    first = next((line for line in lines if line and not json_rows.is_comment_or_fence(line)), "")
    if re.match(rf'\{{\s*"{ARCHIVE_MARK}"\s*:', first):
        return Format.ARCHIVE
    if memory_md_rows.is_memory_md(source.head):
        return Format.MEMORY_MD
    # Under a heading, JSON is an example.
    if suffix in (".md", ".mdc", ".markdown") and not JSON_START.match(source.head.lstrip().removeprefix("```json\n")):
        return Format.MARKDOWN
    if suffix in (".jsonl", ".ndjson") and first != "{" and not first.startswith("["):
        return Format.JSON_LINES
    if JSON_START.match(first) or suffix == ".json":
        return Format.JSON_LINES if json_rows.is_whole_row(first) else Format.JSON
    if suffix not in (".csv", ".tsv") and markdown.opens_with_keys(source.head):
        return Format.MARKDOWN
    if suffix in (".csv", ".tsv") or csv_rows.is_table(source):
        return Format.CSV
    return _format_of_notes(source)


def _format_of_notes(source: Source) -> Format:
    header = csv_rows.find_header(source)
    if header and header.line == 1:
        return Format.CSV
    if markdown.has_markup(source.head):
        return Format.MARKDOWN
    # A sentence may have “text” between two commas.
    is_header = header and all(len(name.split()) <= 2 for name in header.names)
    return Format.CSV if is_header or csv_rows.starts_with_column_names(source) else Format.TEXT
