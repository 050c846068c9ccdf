import gzip
import io
import json
import zipfile
from datetime import UTC, datetime

import pytest

from common.errors import Invalid, TooLarge
from tests.transfer.conftest import SAMPLES, fields_in, rows
from transfer import limits
from transfer.readers.dates import read_moment
from transfer.readers.values import as_write

CSV = (SAMPLES / "memories.csv").read_text()
JSON = (SAMPLES / "memories.json").read_text()
JSON_LINES = (SAMPLES / "memories.jsonl").read_text()
SEMICOLONS = """Memory;;;;;;
Exported on Monday;;;;;;
;;;;;;
Stated At (UTC);CONTENT; Agent ;Workflow;Type;Confidence;Tags
14.03.2025 09:30;The café opens at 8, except on Sundays.;planner;ops;Fact;0,9;"hours; café"

2 April 2025 5:05 pm;Zoë prefers aisle seats.;concierge;travel;PREFERENCE;75%;['seats']
;;;;;;
1736150400;Invoices go out on the 5th.;billing;finance;decision;1;n/a
"""


def writes(data, filename="", encoding="", **options):
    options = {"agent": "", "workflow": "", "date_order": ""} | options
    return [as_write(fields_in(row.cells), **options) for row in rows(data, filename, encoding)]


def essentials(data):
    return [
        (w["content"], w["agent"], w["workflow"], w["type"], float(w["confidence"]), w.get("tags", []), w["stated_at"])
        for w in writes(data)
    ]


def zipped(name, data):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(name, data)
    return buffer.getvalue()


SAVED_AS = {
    "csv": CSV,
    "json": JSON,
    "json lines": JSON_LINES,
    "a spreadsheet's csv": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t").replace("\t café", ", café"),
    "byte-order mark": CSV.encode("utf-8-sig"),
    "utf-16": JSON.encode("utf-16"),
    "utf-16 without a mark": CSV.encode("utf-16-be"),
    "windows": SEMICOLONS.replace("\n", "\r\n").encode("cp1252"),
    "old mac": JSON_LINES.replace("\n", "\r"),
    "fenced csv": f"```csv\n{CSV}```\n",
    "fenced json": f"```json\n{JSON}```\n",
    "wrapped on one line": json.dumps({"meta": {"v": 1}, "data": {"memories": json.loads(JSON)}}),
    "camel case": JSON_LINES.replace("stated_at", "createdAt").replace('"content"', '"Text"'),
    "gzip": gzip.compress(CSV.encode()),
    "openmemory backup": zipped("memories.jsonl.gz", gzip.compress(JSON_LINES.encode())),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(form):
    assert essentials(SAVED_AS[form]) == [
        (
            "The café opens at 8, except on Sundays.",
            "planner",
            "ops",
            "fact",
            0.9,
            ["hours", "café"],
            utc(3, 14, 9, 30),
        ),
        ("Zoë prefers aisle seats.", "concierge", "travel", "preference", 0.75, ["seats"], utc(4, 2, 17, 5)),
        ("Invoices go out on the 5th.", "billing", "finance", "decision", 1, [], utc(1, 6, 8)),
    ]


def utc(*parts):
    return datetime(2025, *parts, tzinfo=UTC)


@pytest.mark.parametrize(("data", "lines"), [(JSON, [2, 14, 25]), (SEMICOLONS, [5, 7, 9]), ('text\n"a\nb"\nc', [2, 4])])
def test_each_row_knows_the_line_that_it_starts_on(data, lines):
    assert [row.line for row in rows(data)] == lines


def test_a_single_column_keeps_its_commas():
    assert [w["content"] for w in writes('Memory\nRed, then blue; no green\n"A, B"\n')] == [
        "Red, then blue; no green",
        "A, B",
    ]


def test_memantos_memory_md_keeps_its_details():
    quoted, expired, unquoted = writes((SAMPLES / "MEMORY.md").read_bytes())
    assert quoted["content"] == "The café opens at 8, except on Sundays.\n\n## Not a section\n- nor a bullet"
    assert (quoted["agent"], quoted["tags"], quoted["stated_at"]) == ("concierge", ["hours", "café"], utc(3, 14, 9, 30))
    assert expired["status"] == "expired"
    assert (unquoted["content"], unquoted["type"]) == ("Zoë prefers aisle seats.", "preference")


def test_mem0s_users_are_kept_apart_by_workflow_or_else_by_tag():
    mem0 = (SAMPLES / "mem0.json").read_bytes()
    assert [(w["agent"], w["workflow"], w.get("role")) for w in writes(mem0)] == [
        ("concierge", "zoë", None),
        ("import", "omar", None),
    ]
    assert [(w["workflow"], w["tags"]) for w in writes(mem0, workflow="shop")] == [
        ("shop", ["food", "user:zoë"]),
        ("shop", ["user:omar"]),
    ]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Łukasz Wałęsa", "windows-1250"),
        ("倉庫は日曜日に営業しています。", "shift_jis"),
        ("Склад открыт по воскресеньям.", "windows-1251"),
        ("It’s fine", "windows-1252"),
        ("The price is €5", "windows-1252"),
    ],
)
def test_an_encoding_is_recognised(text, encoding):
    assert writes(f"content\n{text}\n".encode(encoding))[0]["content"] == text


def test_a_named_encoding_is_taken_at_its_word():
    assert writes("content\nZoë\n".encode("cp850"), encoding="cp850")[0]["content"] == "Zoë"
    with pytest.raises(Invalid, match="Line 3 is not utf-8 text"):
        rows("content\ncafé\n".encode() + b"caf\xe9\n", encoding="utf-8")


def test_utf_8_is_read_after_any_length_of_ascii():
    assert rows(("x" * 2**19 + ".\n") * 3 + "Zoë")[-1].cells == {"content": "Zoë"}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("agent,type\nplanner,fact\nbilling,goal\n", "no header that names the column of text"),
        ("content,Content\na,b\n", "Line 1: two columns are called content"),
        ('content,agent\nfine,a\n"never closed,a\nswallowed,a\n', "Line 3: a quote is not closed"),
        ('[\n{"content": "a"},\n{"content": "b" "c"}\n]', "Line 3 is not valid JSON"),
        ('[\n{"content": "a"},\n{"content": ', "Line 3 is not valid JSON"),
        ('[{"content": ' + "[" * 100, "nested more than 32 levels"),
        (zipped("xl/workbook.xml", "<workbook/>"), "This workbook is damaged"),
        (zipped("notes.md", "- a"), "This is a zip file"),
        (gzip.compress(CSV.encode())[:-20], "damaged or cut short"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\1\x90\x81", "This is not text"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_file_that_cannot_be_read_is_refused_with_its_cause(data, message):
    with pytest.raises(Invalid, match=message):
        rows(data)


def test_the_size_limit_holds_for_what_a_compressed_file_unpacks_to(monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1000)
    with pytest.raises(TooLarge):
        rows(gzip.compress(b"content\n" + b"again\n" * 1000))


@pytest.mark.parametrize(
    "text",
    [
        "2025-03-04 09:30",
        "2025/03/04 09:30:00",
        "04/03/2025 9:30",
        "4.3.25 09:30",
        "March 4, 2025 9:30 AM",
        "Tue, 04 Mar 2025 09:30:00 GMT",
        "2025-03-04 11:30 UTC+2",
        "2025-03-04T04:30:00-0500",
        1741080600000,
    ],
)
def test_a_time_is_read_in_any_spelling(text):
    assert read_moment(text, "day-first") == utc(3, 4, 9, 30)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("March 2025", "not a whole, real date"),
        ("2025-02-30", "not a whole, real date"),
        ("2025-13-01", "not a whole, real date"),
        ("2025-03-04 09:30 +99:00", "not a whole, real date"),
        ("2025-03-04 09:30 CST", "Use an offset"),
        (45720, "format the column as dates"),
    ],
)
def test_a_time_is_never_guessed(text, message):
    with pytest.raises(ValueError, match=message):
        read_moment(text, "")
