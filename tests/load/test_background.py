"""Workers share their time among organisations, and put writes' checks before scans and imports."""

from uuid import UUID

from django.contrib.sessions.models import Session

from accounts.models import Link
from accounts.tasks import forget_expired_sign_ins
from conflicts import tasks
from conflicts.services.detection import background_checks
from memory_project.stack import processes
from tests.support.stack import eventually
from tests.support.team import expect
from transfer.tasks import run_due_imports
from webhooks import transport
from webhooks.services import sending


def test_one_organisations_backlog_does_not_go_before_anothers_check(api, outsiders, judge, monkeypatch):
    monkeypatch.setattr(background_checks, "ORGANISATION_SECONDS", 0)
    for client, texts in [(api, ["a is 1", "b is 1", "c is 1"]), (outsiders.api, ["z is 1"])]:
        client.set_policy("flag_for_review")
        for text in texts:
            client.write(text)
    tasks.run_due_checks()
    assert [new for new, _ in judge.calls] == ["a is 1", "z is 1", "b is 1", "c is 1"]


def test_a_scan_asks_for_no_next_turn_while_a_check_waits(api, monkeypatch):
    nudged = []
    monkeypatch.setattr(background_checks, "nudge", nudged.append)
    api.set_policy("flag_for_review")
    api.write("room is 2")
    for expected in ([], ["conflicts.tasks.run_due_scans"]):
        expect(api.post("/api/scans", {"all": True}), 202)
        tasks.run_due_scans()
        assert nudged == expected
        tasks.run_due_checks()


def test_an_imports_scan_covers_its_rows_and_compares_them_with_the_rest(team, api):
    for text in ("sky is blue", "sky is green", "room is 2"):
        api.write(text)
    rows = "".join(f'{{"content": "{text}"}}\n' for text in ("room is 6", "van is red", "van is white"))
    job = expect(api.generic("POST", "/api/imports?filename=rows.jsonl", rows), 202)
    others = expect(api.post("/api/scans", {"all": True, "workflow": "elsewhere"}), 202)
    run_due_imports()
    for _ in range(3):
        tasks.run_due_scans()

    job = api.read(f"imports/{job['id']}")
    scan = api.read(f"scans/{job['scan_id']}")
    assert (scan["status"], scan["progress"]["total"], scan["all"]) == ("done", 3, False)
    assert (scan["imported_by"], others["imported_by"]) == (job["decision_id"], None)
    assert sorted(conflict["new"]["content"][:3] for conflict in api.open_conflicts()) == ["roo", "van"]

    api.flag("tea is black", "tea is green")
    page = team.client("reviewer").get(f"/scans/{scan['id']}").text
    assert ("Scan of an import" in page, "room is" in page, "tea is" in page) == (True, True, False)


def test_an_organisations_slow_webhooks_leave_senders_to_others_and_take_turns(api, outsiders, receiver, monkeypatch):
    woken = []
    monkeypatch.setattr(sending.SENDERS, "size", 2)
    monkeypatch.setattr(sending, "wake", woken.append)
    first, second, theirs = (
        UUID(
            expect(client.post("/api/webhooks", {"url": f"{receiver.url}/{name}", "events": ["memory.written"]}), 201)[
                "id"
            ]
        )
        for client, name in [(api, "first"), (api, "second"), (outsiders.api, "theirs")]
    )
    api.write("room is 2")
    outsiders.api.write("room is 6")
    post = transport.post

    def while_the_first_is_sent(*arguments):
        monkeypatch.setattr(transport, "post", post)
        sending.deliver(second)
        sending.deliver(theirs)
        return post(*arguments)

    monkeypatch.setattr(transport, "post", while_the_first_is_sent)
    sending.deliver(first)
    assert ([request.path for request in receiver.requests], woken) == (["/hook/theirs", "/hook/first"], [second])


def test_receipts_are_kept_for_thirty_days(api, clock):
    def send(content):
        return api.post("/api/memories", {"content": content, "agent": "bot"}, headers={"Idempotency-Key": "k"})

    send("room is 2")
    for days, status in [(29, 422), (2, 201)]:
        clock.skip(days=days)
        tasks.forget_old_receipts()
        expect(send("sky is blue"), status)


def test_sign_ins_and_links_go_once_they_have_expired(team, api, clock):
    team.client("reviewer")
    expect(api.post("/api/invitations", {"email": "ada@example.com", "role": "viewer"}), 201)
    for days, left in [(6, (1, 1)), (2, (1, 0)), (7, (0, 0))]:
        clock.skip(days=days)
        forget_expired_sign_ins()
        assert (Session.objects.count(), Link.objects.count()) == left


def test_a_full_log_is_set_aside_and_its_process_writes_on(tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "MAX_LOG_BYTES", 4)
    log, go_on = tmp_path / "web.log", tmp_path / "go-on"
    script = f"echo first; until [ -e {go_on} ]; do sleep 0.02; done; echo two"
    with processes.Child("A talker", ["sh", "-c", script], log) as child:
        eventually(log.read_text)
        child.rotate_log()
        go_on.touch()
        child.process.wait()
        child.rotate_log()
    assert (log.read_text(), (tmp_path / "web.log.1").read_text()) == ("two\n", "first\n")


def test_spare_nudges_leave_a_thread_of_the_worker_free(api, judge):
    api.set_policy("flag_for_review")
    for text in ("a is 1", "b is 1", "c is 1"):
        api.write(text)
    depths = []

    def nudged_again(new, candidates):
        depths.append(depths[-1] + 1 if depths else 1)
        tasks.run_due_checks()
        depths.append(depths[-1] - 1)

    judge.while_judging = nudged_again
    tasks.run_due_checks()
    assert (max(depths), len(judge.calls)) == (2, 3)
