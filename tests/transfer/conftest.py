import io
import json
from pathlib import Path
from urllib.parse import urlencode

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support.team import expect
from transfer.models import UNFINISHED, Import
from transfer.readers import READERS, format_of
from transfer.readers.columns import columns_in
from transfer.readers.source import Source
from transfer.services import staging, turns

SAMPLES = Path(__file__).parent / "samples"
COUNTS = ("imported", "known", "retired", "rejected", "replaced", "removed", "unreadable")


def json_lines(*rows):
    return "".join(json.dumps({"content": row} if isinstance(row, str) else row) + "\n" for row in rows)


def read(data, filename="", encoding=""):
    """A file's rows, and the counts of what its reader remarked on."""
    source = Source(io.BytesIO(data.encode() if isinstance(data, str) else data), encoding)
    return list(READERS[format_of(source, filename)](source)), dict(+source.remarks)


def rows(data, filename="", encoding=""):
    return read(data, filename, encoding)[0]


def fields_in(cells):
    return {field: cells[name] for field, name in columns_in(cells).items()}


def texts(data, filename=""):
    return [row.problem or fields_in(row.cells)["content"] for row in rows(data, filename)]


def upload(api, body, *, status=202, **options):
    data = body.encode() if isinstance(body, str) else body
    return expect(api.post(f"/api/imports?{urlencode(options)}", data, content_type="application/octet-stream"), status)


def finish(api, job):
    """Let the worker take turns until the import ends."""
    for _ in range(100):
        if not Import.objects.filter(status__in=UNFINISHED).exists():
            break
        turns.run_due_imports()
    return api.read(f"imports/{job['id']}")


def run_import(api, body, **options):
    return finish(api, upload(api, body, **options))


def import_files(api, files, folder="", **options):
    """Takes each file's text by its name, which is its origin too."""
    uploads = [SimpleUploadedFile("upload", text.encode()) for text in files.values()]
    form = {"file": uploads, "filename": list(files), "origin": list(files), "folder": [folder] * len(files)}
    return finish(api, expect(api.post(f"/api/imports?{urlencode(options)}", form, format="multipart"), 202))


def warnings(job):
    return " ".join(warning for file in job["files"] for warning in file["warnings"])


def counts(job):
    assert job["status"] == "done", job["error"]
    return {name: job[name] for name in COUNTS if job[name]}


@pytest.fixture
def small_turns(monkeypatch):
    """Each turn commits one batch of two rows."""
    monkeypatch.setattr(staging, "BATCH_ROWS", 2)
    monkeypatch.setattr(turns, "TURN_SECONDS", 0)
