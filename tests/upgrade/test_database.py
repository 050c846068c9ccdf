"""A release's database opens, whole, and can be worked on."""

from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test import Client
from standardwebhooks import Webhook

from tests.support.team import expect
from tests.upgrade import postgres
from tests.upgrade.differences import MOVED, assert_none
from tests.upgrade.product import answers_to, ask, finish_work, tasks, tiebreak
from tests.upgrade.values import lost, lost_from_reply

pytestmark = pytest.mark.slow

LAYOUT = """
    SELECT concat_ws(' ', table_name, column_name, udt_name, character_maximum_length, is_nullable)
    FROM information_schema.columns WHERE table_schema = 'public'
    UNION SELECT indexname FROM pg_indexes WHERE schemaname = 'public' AND indexname NOT LIKE 'embeddings_of_width_%'
    UNION SELECT conname FROM pg_constraint WHERE connamespace = 'public'::regnamespace AND contype <> 'n'
    UNION SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE NOT tgisinternal
"""


@pytest.fixture
def api(upgraded):
    yield upgraded
    tiebreak("doctor")


def status_of(api, memory_id):
    return api.read(f"memories/{memory_id}")["status"]


def test_every_row_and_value_is_still_there(release, original, migrated):
    before, after = postgres.rows_of(original), postgres.rows_of(migrated, MOVED.get(release.name))
    assert_none(lost(before, after, "database"), release, "rows")


def test_it_ends_with_the_tables_of_a_new_installation(migrated, db):
    """They differ if a released migration was edited."""
    with connection.cursor() as cursor:
        cursor.execute(LAYOUT)
        assert set(postgres.query(migrated, LAYOUT)) == set(cursor.fetchall())


def test_its_data_folder_is_of_this_major_version_of_postgresql(release, server):
    [(major,)] = postgres.query(server, "SELECT current_setting('server_version_num')::int / 10000")
    assert f"Dumped from database version {major}.".encode() in release.read("database.sql")


def test_the_doctor_finds_nothing(upgraded):
    assert "ok      " in tiebreak("doctor")


def test_every_reply_is_still_given(release, upgraded, clock):
    clock.stop()
    exchanges = release.load("replies.json.gz")
    assert_none(
        (line for each in exchanges for line in lost_from_reply(each, ask(**each["request"]))), release, "replies"
    )


def test_a_password_a_browser_session_and_an_invitation_still_work(api, known):
    signed_in, returning, invited = Client(), Client(), Client()
    signed_in.cookies.load(known["cookies"])
    returning.post("/sign-in", {"email": known["email"], "password": known["password"]})
    invited.post(known["invitation"], {"password": known["password"]})
    for browser in (signed_in, returning, invited):
        assert browser.get(f"/conflicts/{known['ids']['open_conflict']}").status_code == 200


def test_a_memanto_session_goes_on_where_it_was(api, known):
    def call(path, body):
        reply = ask("POST", f"/api/v2/agents/ann/{path}", {"X-Session-Token": known["session_token"]}, body)
        assert reply["status"] == 200, reply
        return reply["json"]

    resolved = call("conflicts/resolve", {"conflict_index": 1, "action": "keep_new"})
    assert status_of(api, resolved["deleted"]) == "superseded"
    assert status_of(api, call("remember", {"content": "my font is mono"})["memory_id"]) == "active"


def test_an_old_decision_can_be_undone(api, known):
    api.undo({"decision_id": known["ids"]["undoable"]})
    assert status_of(api, known["ids"]["beaten"]) == "active"
    assert [conflict["status"] for conflict in api.list("conflicts", memory=known["ids"]["beaten"])] == ["open"]


def test_an_old_decision_of_each_action_can_be_undone(api):
    decisions = api.list("decisions")
    left = {decision["action"] for decision in decisions}
    for decision in decisions:
        if decision["action"] in left and api.post(f"/api/decisions/{decision['id']}/undo").status_code == 200:
            left.remove(decision["action"])
    assert left == {"erase", "expire"}


def test_an_old_conflict_can_be_resolved(api, known):
    api.resolve({"id": known["ids"]["open_conflict"]}, "keep_new")
    assert status_of(api, known["ids"]["held"]) == "active"


def test_an_old_agent_and_an_old_import_can_be_rolled_back(api, known):
    rollback = expect(api.post("/api/rollbacks", {"agent": "sync-bot"}), 200)
    assert rollback["reverted"] == [known["ids"]["policy_win"]]
    assert "the region is Dublin" in api.recall(workflow="ops")
    expect(api.post("/api/rollbacks", {"import": known["ids"]["import"]}), 200)
    assert {memory["status"] for memory in api.list("memories", agent="clerk")} == {"removed"}


def test_an_old_idempotency_key_gets_its_first_answer(api, known):
    for key, retry in known["retries"].items():
        assert answers_to(api, key, retry["path"], retry["body"]) == retry["answers"]
    other = known["retries"]["one"]["body"] | {"content": "something else"}
    expect(api.post("/api/memories", other, headers={"Idempotency-Key": "one"}), 422)


def test_an_old_fact_key_replaces_its_holder(api, known):
    for fact in known["facts"]:
        written = expect(api.post("/v1/memory/write", fact["write"] | {"content": "Nothing like before"}), 201)
        assert api.read(f"memories/{fact['holder']}")["superseded_by"] == written["writeId"]


def test_a_new_write_meets_the_old_memories(api, known):
    assert api.write("the lease is signed", status=200)["memory"]["id"] == known["ids"]["repeated"]
    blocked = api.write("the venue is Lyon", workflow="launch", status=409)
    assert [conflict["old"]["content"] for conflict in blocked["conflicts"]] == ["the venue is Rome"]


def test_unfinished_work_gets_done(api, known, clock):
    clock.skip(minutes=1)
    finish_work()
    assert status_of(api, known["ids"]["unchecked"]) == "active"
    assert api.read(f"scans/{known['ids']['queued_scan']}")["status"] == "done"
    assert api.read(f"imports/{known['ids']['queued_import']}")["imported"] == 1


def test_an_old_expiry_and_an_old_schedule_come_due(release, api, known, clock):
    clock.skip(days=2)
    tasks()["conflicts.tasks.expire_due_memories"]()
    tasks()["conflicts.tasks.run_due_schedules"]()
    assert status_of(api, known["ids"]["repeated"]) == "active"
    assert api.read("schedule")["last_run_at"] > (release.recorded_at + timedelta(days=1)).isoformat()
    clock.skip(days=30)
    tasks()["conflicts.tasks.expire_due_memories"]()
    assert status_of(api, known["ids"]["repeated"]) == "expired"


def test_waiting_deliveries_go_out_with_the_old_secret(api, known, receiver):
    path = f"webhooks/{known['webhook']['id']}"
    waiting = api.list(f"{path}/deliveries", status="pending")
    expect(api.patch(f"/api/{path}", {"url": receiver.url}), 200)
    tasks()["webhooks.tasks.deliver"](known["webhook"]["id"])
    assert waiting
    assert [request.json["payload"] for request in receiver.requests] == [each["payload"] for each in waiting[::-1]]
    for request in receiver.requests:
        sent_at = datetime.fromtimestamp(int(request.headers["webhook-timestamp"]), UTC)
        signature = Webhook(known["webhook"]["secret"]).sign(
            request.headers["webhook-id"], sent_at, request.body.decode()
        )
        assert signature in request.headers["webhook-signature"].split()
