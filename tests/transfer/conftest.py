import json
from pathlib import Path
from urllib.parse import urlencode

import pytest

from tests.support.team import expect
from transfer.models import UNFINISHED, Import
from transfer.services import staging, turns

SAMPLES = Path(__file__).parent / "samples"


def json_lines(*rows):
    return "".join(json.dumps({"content": row} if isinstance(row, str) else row) + "\n" for row in rows)


def upload(api, body, *, status=202, **options):
    data = body.encode() if isinstance(body, str) else body
    return expect(api.post(f"/api/imports?{urlencode(options)}", data, content_type="application/octet-stream"), status)


def finish(api, job):
    """Let the worker take turns until the import ends."""
    for _ in range(100):
        if Import.objects.filter(status__in=UNFINISHED).exists():
            turns.run_due_imports()
    return api.read(f"imports/{job['id']}")


def run_import(api, body, **options):
    return finish(api, upload(api, body, **options))


def counts(job):
    assert job["status"] == "done", job["error"]
    return {name: job[name] for name in ("imported", "known", "retired", "rejected") if job[name]}


@pytest.fixture
def small_turns(monkeypatch):
    """Each turn commits one batch of two rows."""
    monkeypatch.setattr(staging, "BATCH_ROWS", 2)
    monkeypatch.setattr(turns, "TURN_SECONDS", 0)
