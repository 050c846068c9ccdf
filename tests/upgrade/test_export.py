"""A release's full export goes into a new organisation, whole."""

import json

import pytest

from tests.upgrade.differences import assert_none
from tests.upgrade.product import ask, finish_work, tasks, tiebreak, upload
from tests.upgrade.values import lost, lost_from_reply

pytestmark = pytest.mark.slow

# A full export holds no readers, and no policy's webhook address.
LEFT_OUT = ("readers", "webhook_url", "webhookUrl")
# What tells the rows of a table apart, where that is not an id.
KEYS = {
    "change": ["decision", "memory"],
    "reversal": ["undo", "target"],
    "note": ["decision"],
    "ruling": ["decision", "conflict"],
    "pending_check": ["memory"],
}


@pytest.fixture
def api(release, clock, team, server, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", server)
    job = upload(team.api, release.read("export.jsonl"))
    for _ in range(10):
        tasks()["transfer.tasks.run_due_imports"]()
    job = team.api.read(f"imports/{job['id']}")
    assert job["status"] == "done", job["error"]
    return team.api


def records_of(export):
    _header, *rows, _end = map(json.loads, export.splitlines())
    tables = {}
    for row in rows:
        key = ",".join(str(row.get(column)) for column in KEYS.get(row["table"], ["id"]))
        tables.setdefault(row["table"], {})[key] = row
    return tables


def test_every_record_and_every_reply_is_as_it_was(release, api, clock):
    old, new = release.read("export.jsonl"), api.get("/api/export/all").getvalue()
    assert_none(lost(records_of(old), records_of(new), "export"), release, "export records")

    clock.stop()
    headers = {"Authorization": f"Bearer {api.secret}"}
    found = [
        line
        for each in release.load("replies.json.gz")
        if each["in_export"]
        for line in lost_from_reply(each, ask(**each["request"] | {"headers": headers}), ignoring=LEFT_OUT)
    ]
    assert_none(found, release, "export replies")


def test_work_goes_on(api, known):
    tiebreak("doctor")
    ids, fact = known["ids"], known["facts"][-1]
    finish_work()
    api.undo({"decision_id": ids["undoable"]})
    api.undo({"decision_id": ids["import"]})
    api.resolve({"id": ids["open_conflict"]}, "keep_new")
    assert {api.read(f"memories/{ids[name]}")["status"] for name in ("beaten", "held", "unchecked")} == {"active"}
    written = api.post("/v1/memory/write", fact["write"] | {"content": "Nothing like before"}).json()
    assert api.read(f"memories/{fact['holder']}")["superseded_by"] == written["writeId"]
    tiebreak("doctor")
