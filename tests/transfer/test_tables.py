import io
import zipfile
from datetime import datetime

import openpyxl
import pytest

from common.errors import TooLarge
from conflicts.tasks import run_due_scans
from tests.support.database import whole_database
from tests.transfer.conftest import counts, rows, run_import, texts, warnings
from transfer.readers import sheet_rows


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for lines in sheets:
        sheet = book.create_sheet()
        for cells in lines:
            sheet.append(cells)
    book.save(file := io.BytesIO())
    return file.getvalue()


def problems(api, job):
    return [(problem["place"], problem["message"]) for problem in api.list(f"imports/{job['id']}/problems")]


def test_an_unquoted_comma_rejects_its_row():
    text = "content,agent,workflow\nDeploys are allowed on Friday, but only with CTO approval,ops,\nFine,ops,\n"
    assert texts(text) == ["There are 4 cells for 3 columns. Quote text that has ',' in it.", "Fine"]
    quoted, misquoted, shifted = texts('content,agent\n"a\nb", the night shift\n"a"b,c\nFriday, but only at noon\n')
    assert (quoted, misquoted[:7], shifted[:24]) == ("a\nb", "A quote", "The text seems to run on")


def test_a_bad_row_is_named_as_the_sheet_names_it(api):
    job = run_import(api, 'Text,Date\na,\n"b\nb\nb\nb",\nc,\nd,someday\n')
    ((place, message),) = problems(api, job)
    assert (place, message.partition(":")[0]) == ("Row 5 (line 8)", "Date")


def test_second_columns_are_kept_or_listed(api):
    job = run_import(api, "content,agent,author,tags,category,\ntea,bot,Ada,hot,drinks,note\n")
    assert (api.list("memories")[0]["tags"], job["ignored_columns"]) == (["hot", "drinks"], ["author", "column 6"])


def test_dead_rows_are_skipped_and_an_unknown_status_is_flagged(api):
    text = "content,status,active\na,Inactive,\nb,Retired,\nc,OBSOLETE,\nd,,no\ne,Active,yes\nf,Under review,\n"
    job = run_import(api, text)
    assert (counts(job), api.recall()) == ({"imported": 2, "retired": 4}, ["e", "f"])
    assert api.recall(metadata={"status": "Under review"}) == ["f"]
    assert warnings(job).endswith("count as current: 1.")


def test_metadata_that_cannot_be_stored_does_not_cost_its_row(api):
    job = run_import(api, f'content,metadata\na,"{{""n"": 1}}"\nb,{"x" * 9000}\n')
    assert {memory["content"]: memory["metadata"] for memory in api.list("memories")} == {"a": {"n": 1}, "b": {}}
    assert "metadata is left out" in warnings(job)


def test_of_rows_with_one_date_the_later_in_the_file_is_the_newer(api):
    lines = [f"desk {number} is {state},2025-03-14" for state in ("free", "taken") for number in range(8)]
    run_import(api, "\n".join(["content,date", *lines]))
    for _ in range(5):
        run_due_scans()
    sides = [(c["old"]["content"][-4:], c["new"]["content"][-5:], c["recommendation"]) for c in api.open_conflicts()]
    assert sides == [("free", "taken", "keep_new")] * 8


def test_a_guessed_encoding_is_shown_with_a_line_that_erasure_reaches(api):
    job = run_import(api, "content\nplain\nŁukasz Wałęsa\n".encode("windows-1250"))
    assert (job["encoding"], job["files"][0]["sample"]) == ("windows-1250", {"line": 3, "content": "Łukasz Wałęsa"})

    api.erase({"memory": next(memory for memory in api.list("memories") if memory["line"] == 3)})
    assert "ukasz" not in str(whole_database())


def test_the_first_sheet_of_a_workbook_is_read(api):
    table = [["Memories"], [], ["Text", "Date", "Confidence", "user_id"]]
    table += [["Two\nlines", datetime(2025, 3, 14, 9, 30), 0.5, 7], ["Bad", None, 9]]  # noqa: DTZ001
    job = run_import(api, workbook(table, [["content"], ["elsewhere"]]), user_ids=True)

    assert (job["format"], counts(job)) == ("xlsx", {"imported": 1, "rejected": 1})
    assert warnings(job).startswith("Left out: 1 line outside the rows, 1 other sheet.")
    assert problems(api, job) == [("Row 5", "Confidence: Ensure this value is less than or equal to 1.")]
    fields = ("content", "stated_at", "confidence", "user_id", "line")
    assert [api.list("memories")[0][name] for name in fields] == ["Two\nlines", "2025-03-14T09:30:00Z", 0.5, "7", 4]


def test_a_workbook_is_bounded(monkeypatch):
    with pytest.raises(TooLarge, match="1,000 columns"):
        rows(workbook([["content"], {"XFD": "far away"}]))
    file = io.BytesIO(workbook([["content"], ["tea"]]))
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 2**20)
    monkeypatch.setattr(sheet_rows, "MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(TooLarge, match="unpacks to more than 1 MB"):
        rows(file.getvalue())
