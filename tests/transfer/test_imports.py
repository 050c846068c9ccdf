import io
import sys
from itertools import product

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.utils import timezone

from common.errors import Invalid, Unavailable
from conflicts.models import PendingCheck
from conflicts.tasks import run_due_scans
from memories.services import vectors
from tests.support.team import expect
from tests.transfer.conftest import SAMPLES, counts, finish, json_lines, run_import, upload
from transfer.models import Chunk, Import, StagedRow
from transfer.services import imports, turns
from webhooks.models import Delivery, Event

FIVE = [f"room {number} is free" for number in range(5)]


def nothing_is_staged():
    return not (Chunk.objects.exists() or StagedRow.objects.exists())


def take_turns_until(condition):
    for _ in range(20):
        if condition(Import.objects.get()):
            return
        turns.run_due_imports()
    pytest.fail("The import never got that far.")


def test_rows_become_memories_that_keep_their_own_times(api):
    job = run_import(api, (SAMPLES / "memories.csv").read_bytes(), filename="memories.csv")

    assert (counts(job), job["format"], job["progress"]) == ({"imported": 3}, "csv", 1)
    best = api.hits("Where does Zoë like to sit?")[0]
    assert (best["content"], best["agent"], best["workflow"]) == ("Zoë prefers aisle seats.", "concierge", "travel")
    assert (best["stated_at"], best["provenance"]) == ("2025-04-02T17:05:00Z", "imported")
    assert nothing_is_staged()


def test_the_options_fill_in_what_a_row_leaves_out(api):
    body = json_lines("bare", {"content": "named", "agent": "own", "workflow": "its", "said_on": "Monday"})
    job = run_import(api, body, agent="given", workflow="also")

    assert {m["content"]: (m["agent"], m["workflow"]) for m in api.list("memories")} == {
        "bare": ("given", "also"),
        "named": ("own", "its"),
    }
    assert job["ignored_columns"] == ["said_on"]


def test_a_form_upload_works_as_a_body_does(api):
    form = {"file": SimpleUploadedFile("notes.md", b"- tea is hot\n"), "agent": "cook"}
    job = finish(api, expect(api.post("/api/imports", form, format="multipart"), 202))
    assert (job["filename"], job["format"], api.list("memories")[0]["agent"]) == ("notes.md", "markdown", "cook")


def test_no_policy_applies_and_the_scan_finds_the_contradictions(api, judge):
    api.set_policy("human_in_loop")
    api.write("lunch is at noon")
    judge.reset()
    job = run_import(api, json_lines("lunch is at one", "launch is Friday", "launch is Monday"))
    assert (len(api.recall()), judge.calls, PendingCheck.objects.count()) == (4, [], 0)

    run_due_scans()
    assert api.read(f"scans/{job['scan_id']}")["status"] == "done"
    assert sorted((c["old"]["content"], c["new"]["content"]) for c in api.open_conflicts()) == [
        ("launch is Friday", "launch is Monday"),
        ("lunch is at noon", "lunch is at one"),
    ]


def test_no_webhook_is_sent_for_a_row(api, site, settings):
    settings.WEBHOOK_ALLOW = ["127.0.0.0/8", "::1/128"]
    expect(api.post("/api/webhooks", {"url": f"{site}/hook", "events": Event.values}), 201)
    assert counts(run_import(api, json_lines(*FIVE))) == {"imported": 5}
    assert not Delivery.objects.exists()
    api.write("by an agent")
    assert Delivery.objects.count() == 1


def test_each_bad_row_is_named_by_its_line_and_never_quoted(api):
    bad = [
        {"content": "secret", "agent": ["secret"]},
        {"content": "secret", "confidence": 7},
        {"content": "secret", "stated_at": "2999-01-01"},
        {"content": "secret", "stated_at": "secret"},
        {"content": "secret", "stated_at": "0001-01-01T00:00:00+05:00"},
        {"content": "secret\0"},
        {"content": "secret\ud800"},
        {"content": "secret" * 2000},
        {"content": "secret" * 50_000},
        {"content": ["secret"]},
        {"content": "secret", "tags": {"a": 1}, "user_id": [1], "workflow": "w"},
        {"secret": "secret"},
        7,
    ]
    job = run_import(api, json_lines("good", *bad) + "{secret\n\n" + json_lines("fine"))

    assert counts(job) == {"imported": 2, "rejected": len(bad) + 1}
    problems = api.list(f"imports/{job['id']}/problems")
    assert [problem["line"] for problem in problems] == list(range(2, len(bad) + 3))
    assert problems[2]["message"] == "stated_at: This is more than five minutes in the future."
    assert "secret" not in str([problems, job])


def test_rows_that_are_no_longer_current_are_skipped(api):
    body = json_lines("now", {"content": "gone", "state": "Deleted"}, {"content": "past", "expires_at": "2020-01-01"})
    assert counts(run_import(api, body)) == {"imported": 1, "retired": 2}


def test_a_second_run_adds_only_what_is_new_and_brings_back_nothing(api):
    run_import(api, json_lines("kept", "rejected"))
    api.remove({"memory": next(m for m in api.list("memories") if m["content"] == "rejected")})
    private = [{"content": "kept", "scope": "private", "agent": agent} for agent in ("ada", "bo")]

    job = run_import(api, json_lines("kept", "rejected", "new", "new", {"content": "kept", "workflow": "w"}, *private))

    assert counts(job) == {"imported": 4, "known": 3}
    assert "rejected" not in api.recall()


def test_an_import_and_a_write_agree_on_what_is_a_repeat(api, outsiders):
    rows = [
        {"content": content, "agent": agent, "scope": scope, "workflow": workflow}
        for content, agent, scope, workflow in product(["tea", "Tea"], ["ada", "bo"], ["team", "private"], ["", "w"])
    ]
    for row in rows:
        expect(api.post("/api/memories", row), 200, 201)

    run_import(outsiders.api, json_lines(*rows))

    written, imported = (
        sorted(str([m[name] for name in rows[0]]) for m in side.list("memories")) for side in (api, outsiders.api)
    )
    assert written == imported
    assert counts(run_import(api, json_lines(*rows))) == {"known": len(rows)}


def test_a_later_repeat_makes_a_memory_more_recent(api):
    run_import(api, "content,date\nVim,2025-01-01\nZed,2025-02-01\nVim,2025-03-01\nZed,\n")
    assert {m["content"]: m["effective_at"][:10] for m in api.list("memories")} == {
        "Vim": "2025-03-01",
        "Zed": "2025-02-01",
    }


def test_a_dry_run_counts_as_the_real_one_does_and_stores_nothing(api, small_turns):
    api.write(FIVE[0])
    body = json_lines(*FIVE, FIVE[1], {"content": ""})

    rehearsal = run_import(api, body, dry_run=True)
    assert (api.recall(), len(api.list("decisions")), rehearsal["scan_id"]) == ([FIVE[0]], 1, None)
    assert nothing_is_staged()
    assert counts(rehearsal) == counts(run_import(api, body)) == {"imported": 4, "known": 2, "rejected": 1}


def test_an_ambiguous_date_stops_the_import_unless_something_settles_it(api, small_turns):
    body = "content,date\na,2025-01-01\nb,03/04/2025\nc,\n"

    job = run_import(api, body)
    assert job["error"].startswith("Line 3: 03/04/2025 could have the day or the month first.")
    assert (job["status"], api.recall(), nothing_is_staged()) == ("failed", [], True)

    run_import(api, body, date_order="month-first", workflow="told")
    run_import(api, body + "d,25/04/2025\n", workflow="shown")
    assert {m["workflow"]: m["stated_at"][:10] for m in api.list("memories") if m["content"] == "b"} == {
        "told": "2025-03-04",
        "shown": "2025-04-03",
    }


def test_undoing_its_decision_takes_back_every_batch_and_allows_another_run(api, small_turns):
    api.undo(run_import(api, json_lines(*FIVE)))
    assert api.recall() == []
    assert counts(run_import(api, json_lines(*FIVE))) == {"imported": 5}


def test_an_import_that_is_undone_while_it_runs_stops(api, small_turns):
    job = upload(api, json_lines(*FIVE))
    take_turns_until(lambda job: job.imported)
    api.undo(api.read(f"imports/{job['id']}"))

    assert "it was undone" in finish(api, job)["error"]
    assert api.recall() == []


def test_a_cancelled_import_keeps_what_it_did_and_drops_the_rest(api, small_turns):
    job = upload(api, json_lines(*FIVE))
    take_turns_until(lambda job: job.imported)
    expect(api.post(f"/api/imports/{job['id']}/cancel"), 200)

    assert (finish(api, job)["status"], api.recall(), nothing_is_staged()) == ("cancelled", FIVE[:2], True)
    expect(api.post(f"/api/imports/{job['id']}/cancel"), 409)


def test_another_worker_resumes_after_one_is_killed(api, small_turns, monkeypatch):
    job = upload(api, json_lines(*FIVE))
    take_turns_until(lambda job: job.imported)
    with monkeypatch.context() as patch:
        patch.setattr(vectors, "store", sys.exit)
        with pytest.raises(SystemExit):
            turns.run_due_imports()
    assert finish(api, job)["imported"] == 2, "The lease still holds."

    Import.objects.update(due_at=timezone.now())
    assert (counts(finish(api, job)), api.recall()) == ({"imported": 5}, FIVE)


def test_a_worker_that_was_taken_for_dead_commits_nothing(api, monkeypatch):
    job, embed_each = upload(api, json_lines(*FIVE)), vectors.embed_each

    def stall(texts):
        monkeypatch.undo()
        Import.objects.update(due_at=timezone.now())
        turns.run_due_imports()
        return embed_each(texts)

    monkeypatch.setattr(vectors, "embed_each", stall)
    assert (counts(finish(api, job)), api.recall()) == ({"imported": 5}, FIVE)


def test_an_import_that_kills_every_worker_is_given_up(api):
    job = upload(api, json_lines(*FIVE))
    Import.objects.update(attempts=turns.MAX_ATTEMPTS)
    assert (finish(api, job)["status"], nothing_is_staged()) == ("failed", True)


def test_a_missing_model_fails_the_import_with_its_reason(api, monkeypatch):
    def refuse():
        raise Unavailable("The model is missing.")

    monkeypatch.setattr(vectors, "embedder", refuse)
    job = run_import(api, json_lines(*FIVE))
    assert (job["status"], job["error"], job["imported"]) == ("failed", "The model is missing.", 0)


def test_the_model_runs_outside_any_transaction(api, transactional_db, monkeypatch):
    in_transaction, embed_each = [], vectors.embed_each
    monkeypatch.setattr(
        vectors, "embed_each", lambda texts: in_transaction.append(connection.in_atomic_block) or embed_each(texts)
    )
    run_import(api, json_lines(*FIVE))
    assert in_transaction == [False]


def test_a_bad_upload_is_refused_before_work_starts(api, team):
    too_large = api.post("/api/imports", b"x", content_type="text/csv", CONTENT_LENGTH=str(500 * 2**20 + 1))
    assert "500 MB" in expect(too_large, 413)["error"]
    upload(api, "", status=400)
    upload(api, "x", encoding="rot13", status=400)
    upload(api, "x", date_order="sideways", status=400)
    upload(api, "x", force=True, status=400)
    for form, status, message in [
        ({"file": [SimpleUploadedFile("a.md", b"x") for _ in range(501)]}, 413, "at most 500 files"),
        ({"file": [SimpleUploadedFile("a.md", b"x") for _ in "ab"], "origin": ["a"]}, 400, "one for each file"),
        ({"file": [SimpleUploadedFile("a.md", b"x") for _ in "ab"], "origin": ["a", "a"]}, 400, "the same origin"),
    ]:
        assert message in expect(api.post("/api/imports", form, format="multipart"), status)["error"]
    upload(team.key("reviewer"), "x", status=403)
    with pytest.raises(Invalid, match="cut short"):
        imports.start_import(actor=team.system, file=io.BytesIO(b"half"), size=8)
    assert not Import.objects.exists()


def test_another_organisation_sees_nothing_of_an_import(api, outsiders):
    job = run_import(api, json_lines("ours"))
    for path in ("", "/problems"):
        expect(outsiders.api.get(f"/api/imports/{job['id']}{path}"), 404)
    assert counts(run_import(outsiders.api, json_lines("ours"))) == {"imported": 1}


def test_our_own_memory_md_imports(api, outsiders):
    api.write("Use <b>bold</b>, \\<i> and [a](b).\n\n## Facts\n*Confidence: 1*", "ada", type="goal", tags=["a", "b"])
    api.write("The lift works. Its load is w[i]\\(t\\).", "bo", workflow="ops", confidence=0.5)
    markdown = b"".join(api.get("/api/export/memory.md").streaming_content)

    assert run_import(outsiders.api, markdown)["format"] == "memory_md"
    kept = ("content", "agent", "workflow", "type", "tags", "confidence")
    ours, theirs = ({str([m[name] for name in kept]) for m in side.list("memories")} for side in (api, outsiders.api))
    assert ours == theirs


def test_the_page_uploads_and_then_shows_the_result(api, team):
    admin = team.client("admin")
    reply = admin.post("/transfer", {"file": SimpleUploadedFile("<b>.csv", b"content,confidence\ntea is hot,\nx,y\n")})
    assert "Waiting for a worker" in admin.get(reply.url).text

    job = finish(api, api.list("imports")[0])
    page = admin.get(reply.url).text
    assert "Imported 1 memory." in page
    assert "confidence: A valid number" in page
    assert f"/rollback?import={job['decision_id']}" in page
    assert "data-poll" not in page
    assert "&lt;b&gt;.csv" in admin.get("/transfer").text
    assert "This field is required." in admin.post("/transfer").text
    assert team.client("reviewer").get("/transfer").status_code == 403
