"""Proposals, spot checks and pauses, through the API."""

import pytest

from tests.support.team import expect
from webhooks.models import Delivery
from webhooks.slack import slack_message


def answer(api, conflict, agreed, *, status=200):
    return expect(api.post(f"/api/conflicts/{conflict['id']}/spot-check", {"agreed": agreed}), status)


@pytest.mark.slow
def test_a_rule_is_proposed_once_the_bound_clears_and_not_again_when_accepted(api, own_update):
    for _ in range(28):
        api.resolve(own_update(), "keep_new")
    assert api.list("triage-rules/proposals") == []
    api.resolve(own_update(), "keep_new")

    (proposal,) = api.list("triage-rules/proposals")
    assert (proposal["agreed"], proposal["reviews"], proposal["tried"], proposal["reviews_a_week"]) == (29, 29, 1, 28)
    assert proposal["rule"]["when"] == {"same_agent": True, "weaker": False}
    rule = expect(api.post("/api/triage-rules", proposal["rule"]), 201)
    assert (rule["spot_check_share"], own_update()["status"]) == (0.05, "resolved")
    api.patch(f"/api/triage-rules/{rule['id']}", {"active": False})
    assert api.list("triage-rules/proposals") == []

    api.patch(f"/api/triage-rules/{rule['id']}", {"active": True, "spot_check_share": 1})
    for _ in range(3):
        answer(api, own_update(), False)
    api.delete(f"/api/triage-rules/{rule['id']}")
    assert api.list("triage-rules/proposals") == []


def test_spot_checks_and_overturns_pause_a_rule_and_tell_the_admins(api, own_update, receiver):
    api.post("/api/webhooks", {"url": receiver.url, "events": ["memory.rule_paused"]})
    rule = api.add_rule("keep_new", name="Own", spot_check_share=1)
    first, second, third, fourth = (own_update() for _ in range(4))
    assert len(api.list("conflicts", spot_check="waiting")) == 4
    answer(api, first, True)
    answer(api, second, False)
    api.resolve(second, "keep_both")
    api.resolve(third, "keep_old")
    assert [conflict["id"] for conflict in api.list("conflicts", spot_check="waiting")] == [fourth["id"]]
    assert api.read(f"triage-rules/{rule['id']}")["active"]

    answer(api, fourth, False)
    paused = api.read(f"triage-rules/{rule['id']}")
    assert (paused["active"], bool(paused["paused_at"]), paused["record"]) == (
        False,
        True,
        {"agreed": 1, "disagreed": 3, "overturned": 2},
    )
    assert own_update()["status"] == "open"
    delivery = Delivery.objects.get()
    assert "“Own”: Reviewers went against 3 of its last 4 spot checks" in str(
        slack_message(delivery.event, delivery.payload)
    )
    overview = api.read("overview")
    assert (overview["share_settled_alone"], overview["rules_record"]) == (
        0.5,
        {"agreed": 1, "disagreed": 3, "overturned": 2},
    )

    resumed = expect(api.patch(f"/api/triage-rules/{rule['id']}", {"active": True}), 200)
    assert (resumed["paused_at"], resumed["record"]) == (None, {"agreed": 0, "disagreed": 0, "overturned": 0})
    api.resolve(own_update(), "keep_old")
    assert api.read(f"triage-rules/{rule['id']}")["active"]


def test_an_overturn_that_is_undone_or_only_previewed_does_not_count(api, own_update):
    rule = api.add_rule("keep_new")
    conflicts = [own_update() for _ in range(3)]
    api.undo(api.resolve(conflicts[0], "keep_old"))
    ids = [conflict["id"] for conflict in conflicts]
    expect(api.post("/api/conflicts/bulk", {"ids": ids, "action": "keep_old", "preview": True}), 200)
    now = api.read(f"triage-rules/{rule['id']}")
    assert (now["active"], now["record"]["overturned"]) == (True, 0)


def test_only_its_author_changes_an_answer(api, team, own_update):
    rule = api.add_rule("keep_new", spot_check_share=1)
    conflict = own_update()
    answer(team.key(), conflict, True, status=403)
    answer(api, conflict, True)
    assert "already answered" in answer(team.key("reviewer"), conflict, False, status=409)["error"]
    assert answer(api, conflict, False)["agreed"] is False

    api.patch(f"/api/triage-rules/{rule['id']}", {"spot_check_share": 0})
    assert "no spot check" in answer(api, own_update(), True, status=409)["error"]


def test_undoing_its_decisions_pauses_a_rule_that_has_no_spot_checks(api, own_update):
    rule = api.add_rule("keep_new")
    for _ in range(3):
        api.undo(own_update()["resolution"])
    paused = api.read(f"triage-rules/{rule['id']}")
    assert (paused["active"], paused["record"]) == (False, {"agreed": 0, "disagreed": 0, "overturned": 3})
