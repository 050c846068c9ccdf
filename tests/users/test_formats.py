"""The wall in the two borrowed wire formats, and in files that leave and come back."""

import json

from django.db import transaction

from tests.agentmem.conftest import V1
from tests.memanto.conftest import Memanto
from tests.scans.support import download
from tests.support.database import nothing_changes
from tests.support.team import Team, expect
from tests.transfer.conftest import counts, run_import
from transfer.readers import ARCHIVE_MARK


def test_v1_takes_the_user_in_either_spelling(api):
    v1 = V1(api)
    api.set_policy("human_in_loop")
    v1.write("contact is email", userId="alice", factKey="contact", workflowId="w")
    v1.write("contact is phone", user_id="bob", factKey="contact", workflowId="w")
    v1("POST", "memory/batch/write", {"writes": [{"content": "contact is fax", "agentId": "bot", "user_id": "carol"}]})

    blocked = v1.write("contact is post", userId="bob", workflowId="w", status=409)
    assert [rival["content"] for rival in blocked["conflicts"]] == ["contact is phone"]

    searches = [{"query": "contact", "agentId": "bot", "userId": user} for user in ("alice", "carol", None)]
    results = v1("POST", "memory/batch/search", {"searches": searches})["results"]
    assert [[hit["user_id"] for hit in hits] for hits in results] == [["alice"], ["carol"], []]
    for query, users in [("", []), ("?userId=bob", ["bob"])]:
        assert [hit["user_id"] for hit in json.loads(download(api, f"/v1/workflows/w/memories{query}"))] == users


def test_memanto_remembers_recalls_and_resolves_for_one_user(api):
    ann = Memanto(api)
    for user in ("alice", "bob"):
        ann.remember(f"contact is {user} email", user_id=user)
        ann.call("batch-remember", memories=[{"content": f"contact is {user} phone", "user_id": user}])
        assert ann.call("conflicts/generate", user_id=user)["conflicts"]["conflict_count"] == 1
    assert (ann.recall(), ann.conflicts()) == ([], [])

    (bobs,) = ann.conflicts(user_id="bob")
    ann.resolve(bobs["index"], "keep_new", 404)
    ann.resolve(bobs["index"], "keep_new", user_id="bob")

    assert ann.recall(user_id="bob") == ["contact is bob phone"]
    assert ann.recall("recall/recent", user_id="alice") == ["contact is alice email", "contact is alice phone"]


def test_a_memanto_batch_that_contradicts_the_pin_is_refused_whole(team):
    ann = Memanto(team.key(user_id="alice"))
    items = [{"content": "seat is 1"}, {"content": "seat is 2", "user_id": "bob"}]
    with nothing_changes():
        assert "pinned to the user_id alice" in str(ann.call("batch-remember", 403, memories=items))


def test_the_full_export_keeps_each_memorys_context(db, judge):
    def replies(api):
        return api.list("memories"), api.list("conflicts"), api.list("decisions")

    # Its ids must be free again before it can be imported.
    with transaction.atomic():
        api = Team("Leaving").api
        context = {"metadata": {"crm": [1, {"é": None}]}, "fact_key": "plan", "valid_from": "2020-01-01T00:00:00Z"}
        api.write("plan is basic", user_id="bob", valid_to="2999-01-01T00:00:00Z", **context)
        api.resolve(api.clash("town", user_id="alice")[2], "keep_both", changed_at="2021-01-01T00:00:00Z")
        before, archive = replies(api), download(api, "/api/export/all")
        assert "/api/export/user" in str(expect(api.get("/api/export/all?user_id=bob"), 400))
        transaction.set_rollback(True)
    api = Team("Arriving").api
    assert json.loads(archive.splitlines()[0])[ARCHIVE_MARK] == 2

    across_the_wall = run_import(api, archive.replace('"alice"', '"bob"', 1))
    assert (across_the_wall["status"], "two users" in across_the_wall["error"]) == ("failed", True)

    assert counts(run_import(api, archive))
    assert replies(api) == before
    (bobs,) = api.hits("plan", user_id="bob")
    assert bobs.items() >= context.items()
    assert (api.recall(), api.recall(user_id="alice", valid_at="2020-06-01")) == ([], ["town is Friday"])


def test_memory_md_comes_back_behind_the_same_wall(api, outsiders):
    api.write("seat is 1", user_id="alice_*1* | x")
    api.write("door is open")
    counts(run_import(outsiders.api, download(api, "/api/export/memory.md", user_id="alice_*1* | x"), filename="m.md"))
    stored = {memory["content"]: memory["user_id"] for memory in outsiders.api.list("memories")}
    assert stored == {"seat is 1": "alice_*1* | x", "door is open": None}
