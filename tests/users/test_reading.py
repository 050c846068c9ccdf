"""An agent reads the memories of the user that it names, and those with none. Staff see everyone."""

from tests.scans.support import download, scan, summarise
from tests.support.receiver import deliver_due
from tests.support.team import expect
from webhooks.models import Event

NAMES = ("alice", "bob", "shared")


def mentioned(reply):
    return {name for name in NAMES if name in str(reply)}


def test_lists_recall_and_files(api, agent, disputes, team):
    reviewer = team.key("reviewer")

    for named, seen in [({"user_id": "alice"}, {"alice", "shared"}), ({}, {"shared"})]:
        replies = {
            "memories": agent.list("memories", **named),
            "search": agent.list("memories", q="bob email", **named),
            "past": agent.list("memories", as_of="2999-01-01", valid_at="2999-01-01", **named),
            "conflicts": agent.list("conflicts", **named),
            "recall": agent.hits("bob email", **named),
            # These end up with an agent, whichever key fetched them.
            "an admin's recall": api.hits("bob email", **named),
            "MEMORY.md": download(api, "/api/export/memory.md", **named),
        }
        assert {name: mentioned(reply) for name, reply in replies.items()} == dict.fromkeys(replies, seen)

    for path in ("memories", "conflicts"):
        assert mentioned(reviewer.list(path)) == set(NAMES)
        assert mentioned(reviewer.list(path, user_id="bob")) == {"bob"}
    assert mentioned(download(reviewer, "/api/reports/conflicts")) == set(NAMES)
    assert mentioned(download(reviewer, "/api/reports/conflicts", user_id="bob")) == {"bob"}
    assert mentioned(download(agent, "/api/reports/conflicts", agent="planner-bot")) == {"shared"}

    bobs = {disputes["bob"][side]["id"] for side in ("old", "new")}
    assert {change["memory"] for row in reviewer.list("decisions", user_id="bob") for change in row["changes"]} == bobs

    exported = download(reviewer, "/api/export/user", user_id="bob")
    assert (mentioned(exported), exported.count("\n")) == ({"bob"}, 2)
    assert "agent key" in expect(agent.get("/api/export/user?user_id=bob"), 403)["error"]


def test_memory_md_is_not_cached_across_users(agent):
    for user in ("alice", "bob"):
        agent.write(f"name is {user}", user_id=user)
    held = {"If-None-Match": agent.get("/api/export/memory.md?user_id=alice")["ETag"]}
    replies = [agent.get(f"/api/export/memory.md?user_id={user}", headers=held) for user in ("alice", "bob")]
    assert [reply.status_code for reply in replies] == [304, 200]


def test_a_note_on_several_users_memories_is_kept_from_each_and_erased_with_either(api, agent, disputes):
    ids = [disputes[user]["id"] for user in ("alice", "bob")]
    bulk = {"ids": ids, "action": "keep_new", "note": "alice and bob both rang"}
    decided = expect(api.post("/api/conflicts/bulk", bulk), 200)
    api.resolve(disputes[None], "keep_new", note="shared note")
    history = f"memories/{disputes['bob']['old']['id']}/history"

    assert mentioned(agent.list("conflicts", user_id="bob")) == {"bob", "shared"}
    api.undo(decided)
    expect(api.post("/api/rollbacks", {"agent": "planner-bot", "note": "alice complained"}), 200)
    assert mentioned(agent.read(history, user_id="bob")) == {"bob"}
    assert disputes["alice"]["old"]["id"] not in str(agent.read(history, user_id="bob"))
    assert "alice and bob both rang" in str(api.read(history))

    expect(api.post("/api/memories/erase", {"user_id": "alice"}), 200)
    assert mentioned(api.list("decisions")) == {"shared"}


def test_notices_and_webhooks_follow_the_user(api, agent, disputes, receiver):
    expect(api.post("/api/webhooks", {"url": receiver.url, "events": Event.values}), 201)
    for user, conflict in disputes.items():
        agent.recall(user_id=user)
        api.resolve(conflict, "keep_new")
    agent.write("contact is alice pigeon", user_id="alice", status=409)
    deliver_due()

    # An admin's key that names an agent collects that agent's notices for it, and must not drop the shared ones.
    for key in (agent, api):
        assert mentioned(key.list("notices", agent="reader", user_id="alice")) == {"alice", "shared"}
        assert mentioned(key.list("notices", agent="reader")) == {"shared"}
    assert mentioned(api.list("notices")) == set(NAMES)
    assert mentioned(api.list("notices", user_id="bob")) == {"bob"}

    assert len(set(receiver.events)) >= 6
    for payload in (request.json["payload"] for request in receiver.requests):
        for part in payload["conflicts"] if "queueUrl" in payload else [payload]:
            assert mentioned(part) <= {part["userId"] or "shared"}
    assert {payload["userId"] for payload in receiver.payloads("memory.corrected")} == set(disputes)


def test_scans_and_summaries(api, agent, gemini, settings):
    settings.SUMMARY_WRITER = "gemini"
    gemini.say({"summary": "Both alice and bob changed their minds."})
    api.set_policy("ignore")
    for user in ("alice", "bob", None):
        for way in ("email", "phone"):
            api.write(f"contact is {user or 'shared'} {way}", user_id=user)

    assert scan(api, user_id="bob")["found"] == 1
    assert mentioned(api.list("conflicts")) == {"bob"}
    everyones = summarise(api, agent="bot")
    assert sorted(map(sorted, map(mentioned, api.list("conflicts")))) == [["alice"], ["bob"], ["shared"]]
    assert "changed their minds" in everyones["text"]

    for named, seen in [({"user_id": "alice"}, {"alice", "shared"}), ({}, {"shared"})]:
        summary = agent.read(f"summaries/{everyones['id']}", **named)
        assert (mentioned(summary), summary["conflict_count"]) == (seen, len(seen))

    summarise(api, agent="bot", user_id="alice")
    assert mentioned(gemini.prompts[-1]) == {"alice"}
    assert [row["user_id"] for row in api.list("summaries", user_id="alice")] == ["alice"]
    assert [row["user_id"] for row in agent.list("summaries", user_id="bob")] == [None]
