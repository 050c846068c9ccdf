import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.management import call_command
from django.db import connection
from django.utils import timezone

from conflicts.services.detection.background_checks import run_due_checks
from tests.support.team import Team, expect
from tests.transfer.conftest import counts, import_files, json_lines, run_import
from transfer.archive.tables import TABLES
from transfer.models import StagedRow
from transfer.services import chunks, staging

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def export(api):
    return b"".join(api.get("/api/export/all").streaming_content).decode()


@pytest.fixture
def history(api):
    """Some of everything. Returns a time in the middle of it, and a decision that can still be undone."""
    api.write("  spaced ‏and\nodd 👩‍💻 ", "ada", scope="private", tags=["x"], expires_at="2999-01-01T00:00:00Z")
    resolved = api.resolve(api.clash("deadline")[2], "keep_new", note="The client moved it.")
    middle = timezone.now().isoformat()
    api.undo(api.undo(api.resolve(api.clash("venue")[2], "manual", manual_content="venue is undecided")))
    api.erase(api.clash("password")[1])
    api.clash("budget")
    api.write("floor is 1; desk is 2")
    api.write("desk is 3; lamp is on", status=409)
    api.write("budget is Friday", "echo", status=200)
    api.write("budget is Sunday", status=409)
    api.add_rule("keep_new", agent="own*", spot_check_share=1, position=0)
    api.add_rule("keep_both", after_hours=1.5, weaker=False)
    api.write("van is red", "owner")
    api.write("van is blue", "owner")
    for text in ("- The lamp is on the desk\n- Bins go out", "- The lamp is on the shelf"):
        counts(import_files(api, {"office/notes.md": text}, sync=True))
    api.set_policy("flag_for_review", workflow="later")
    api.write("colour is red", workflow="later")
    api.write("colour is blue", workflow="later")
    return middle, resolved


def replies(api, middle):
    memories = api.list("memories")
    return {
        "memories": memories,
        "histories": [api.read(f"memories/{memory['id']}/history") for memory in memories],
        # Who has recalled what is not exported, and the recalls below add to it.
        "conflicts": [conflict | {"readers": None} for conflict in api.list("conflicts")],
        **{name: api.list(name) for name in ("decisions", "policies", "triage-rules", "cases")},
        **{moment: [hit["id"] for hit in api.hits("deadline", "ada", as_of=moment)] for moment in (None, middle)},
    }


def test_an_organisation_moves_to_another_instance_unchanged(api, transactional_db, history, small_turns, monkeypatch):
    monkeypatch.setattr(staging, "BATCH_ROWS", 7)
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 5000)
    middle, resolved = history
    before, archive = replies(api, middle), export(api)
    assert all(json.loads(archive.splitlines()[-1])["counts"].values()), "Every table has rows."
    call_command("flush", interactive=False)
    api = Team("Moved").api

    job = run_import(api, archive)

    assert (job["format"], counts(job), job["scan_id"]) == ("archive", {"imported": len(before["memories"])}, None)
    assert replies(api, middle) == before
    assert sorted(export(api).splitlines()[1:]) == sorted(archive.splitlines()[1:])
    assert not StagedRow.objects.exists()
    assert api.undo(resolved)["number"] == len(before["decisions"]) + 1
    assert [text for text in api.recall() if "deadline" in text] == ["deadline is Friday"]
    run_due_checks()
    assert api.open_conflicts(workflow="later")[0]["new"]["content"] == "colour is blue"


def test_a_copy_on_the_same_instance_gets_new_ids_and_leaves_the_original_alone(api, outsiders, history):
    middle, _ = history
    before = replies(api, middle)

    counts(run_import(outsiders.api, export(api)))

    copy = replies(outsiders.api, middle)
    assert not set(UUID.findall(str(copy))) & set(UUID.findall(str(before)))
    assert UUID.sub("id", str(copy)) == UUID.sub("id", str(before))
    outsiders.api.resolve(outsiders.api.open_conflicts()[0], "keep_new")
    assert replies(api, middle) == before


def test_a_dry_run_of_an_export_restores_nothing(api, outsiders):
    api.write("tea is hot")
    assert counts(run_import(outsiders.api, export(api), dry_run=True)) == {"imported": 1}
    assert outsiders.api.list("decisions") == []


def test_an_export_needs_an_empty_organisation(api):
    api.write("tea is hot")
    assert "never held a memory" in run_import(api, export(api))["error"]


@pytest.mark.slow
def test_a_tampered_export_is_refused_whole(api, team, outsiders, history):
    archive = export(api)
    foreign = api.write("not in the export")["memory"]["id"]

    def edited(table, index, /, **values):
        records = [json.loads(line) for line in archive.splitlines()]
        row = [record for record in records if record["table"] == table][index]
        row.update({name: value(row) if callable(value) else value for name, value in values.items()})
        return json_lines(*records)

    lines = archive.splitlines(keepends=True)
    for body, message in [
        (edited("change", 0, memory=foreign), "Its memory is not in the export"),
        (edited("conflict", 0, old=foreign), "Its old is not in the export"),
        (edited("pending_check", 0, memory=foreign), "Its memory is not in the export"),
        (edited("header", 0, tiebreak_export=3), "up to version 2"),
        (edited("memory", 0, content="a\0"), "at line 2"),
        (edited("memory", 0, table="accounts_apikey"), "no known table"),
        (edited("memory", 0, content=""), "only_erasure_empties_a_memory"),
        (edited("memory", 0, status="removed"), "not the one in its history"),
        (edited("memory", 1, superseded_by=lambda row: row["id"]), "no_memory_supersedes_itself"),
        (edited("decision", 0, cause=lambda row: row["id"]), "caused by a later one"),
        (edited("decision", -1, created_at="2999-01-01T00:00:00Z"), "dated in the future"),
        (edited("decision", -1, created_at="2001-01-01T00:00:00Z"), "out of order"),
        (edited("reversal", 0, target=lambda row: row["undo"]), "undoes a later one"),
        (edited("change", 0, status_before="held"), "not created exactly once"),
        ("".join(lines[:-1]), "cut short"),
        ("".join(lines[:-2] + lines[-1:]), "added or removed"),
    ]:
        job = run_import(outsiders.api, body)
        assert (job["status"], job["imported"]) == ("failed", 0), message
        assert message in job["error"]
    assert not any(table.rows_of(outsiders.organisation).exists() for table in TABLES.values())

    counts(run_import(outsiders.api, edited("memory", 0, organisation_id=str(team.organisation.pk))))
    assert outsiders.organisation.memories.count() == team.organisation.memories.count() - 1


def test_an_export_shows_one_moment_although_agents_write_on(api, transactional_db, monkeypatch):
    monkeypatch.setattr(staging, "BATCH_ROWS", 2)
    api.write("before")
    pieces = api.get("/api/export/all").streaming_content
    first = next(pieces)

    with ThreadPoolExecutor(1) as agent:
        agent.submit(api.write, "during").result(timeout=60)
        agent.submit(lambda: connection.close())

    totals = json.loads((first + b"".join(pieces)).splitlines()[-1])["counts"]
    assert (totals["memory"], totals["decision"], totals["change"]) == (1, 1, 1)


def test_an_export_holds_no_secret_no_erased_text_and_nothing_foreign(api, team, outsiders):
    api.set_policy("human_in_loop", webhook_url="https://hooks.example.com/hush")
    api.erase(api.write("hush"))
    outsiders.api.write("hush")

    download = team.client("admin").get("/transfer/export")
    assert download["Content-Disposition"].startswith('attachment; filename="tiebreak-acme-')
    assert not re.search(f"hush|{api.secret[:9]}", b"".join(download.streaming_content).decode())
    expect(team.key("reviewer").get("/api/export/all"), 403)


def test_no_column_is_left_out_of_an_export_by_accident():
    left_out = {
        name: {field.name for field in table.model._meta.concrete_fields} - {"id", "organisation", *table.columns}
        for name, table in TABLES.items()
    }
    assert {name: columns for name, columns in left_out.items() if columns} == {
        "decision": {"user", "key"},
        "conflict": {"ruling", "case", "claimed_by", "claimed_until"},
        "policy": {"webhook_url"},
        "pending_check": {"attempts", "due_at", "lease"},
    }


@pytest.mark.parametrize("pins", [{"agent": "ann"}, {}])
def test_a_copy_does_not_count_an_agents_resolution_as_a_review(api, team, outsiders, pins):
    api.flag("deadline is Friday", "deadline is Monday", agent="ann", scope="private")
    team.key(**pins).resolve(api.open_conflicts()[0], "keep_new")
    api.resolve(api.clash("room")[2], "keep_old")
    counts(run_import(outsiders.api, export(api)))
    assert outsiders.api.read("scorecard") == api.read("scorecard")
    assert api.read("scorecard")["overall"]["reviewed"] == 1
