"""What triage rules do with a write."""

import pytest

from conflicts.judges.base import JudgeError, Kind, Recommendation, UnsupportedLanguage
from conflicts.services.detection.background_checks import run_due_checks
from conflicts.tasks import settle_due_reviews
from policies.models import KINDS, RECOMMENDATIONS
from tests.support.team import expect, run_checks_now

GUESS = {"provenance": "inferred"}


@pytest.fixture
def api(api):
    api.set_policy("human_in_loop")
    return api


@pytest.mark.parametrize(
    ("then", "status", "statuses", "conflict"),
    [
        ("keep_new", 201, ["superseded", "active"], "resolved"),
        ("keep_old", 409, ["active", "removed"], "resolved"),
        ("keep_both", 201, ["active", "active"], "resolved"),
        ("hold", 409, ["active", "held"], "open"),
        ("review", 201, ["active", "active"], "open"),
    ],
)
@pytest.mark.parametrize("policy", ["flag_for_review", "human_in_loop", "timestamp_wins"])
def test_a_rule_decides_in_the_policys_place_as_the_dry_check_foretold(api, policy, then, status, statuses, conflict):
    api.set_policy(policy)
    api.add_rule(then, name="Ours")
    old = api.write("deadline is Friday")
    foretold = api.check("deadline is Monday")
    new = api.write("deadline is Monday", status=status)
    run_due_checks()

    assert api.statuses(old, new) == statuses
    assert (foretold["would_be"], foretold["decided_by"]) == (statuses[1], {"kind": "rule", "name": "Ours"})
    (found,) = api.list("conflicts")
    assert (found["status"], found["rule"]) == (conflict, "Ours")
    if resolution := found["resolution"]:
        assert (resolution["action"], resolution["rule"], resolution["actor"]["kind"]) == (then, "Ours", "rule")
    if new["check"] == "done":
        assert new["decided_by"] == foretold["decided_by"]
    assert ("policy" in new) == (status == 409)


@pytest.mark.parametrize(
    ("when", "matching", "other"),
    [
        ({"workflow": "run-*"}, {"workflow": "run-7"}, {"workflow": "rerun-7"}),
        ({"agent": "[a]?*"}, {"agent": "[a]?-bot"}, {"agent": "ab-bot"}),
        ({"type": "decision"}, {"type": "decision"}, {}),
        (GUESS, GUESS, {}),
        ({"same_agent": True}, {}, {"agent": "other"}),
        ({"same_agent": False}, {"agent": "other"}, {}),
        ({"weaker": True}, GUESS, {"confidence": 0.6}),
        ({"weaker": True}, {"confidence": 0.5}, {}),
        ({"weaker": False, "kind": "contradiction"}, {}, GUESS),
        ({"recommendation": "merge"}, {"content": "deadline is merge day"}, {}),
        ({"partial": True}, {"content": "desk is oak"}, {}),
    ],
)
def test_each_condition(api, when, matching, other):
    api.write("deadline is Friday")
    api.write("desk is pine; chair is red")
    api.add_rule("review", name="Ours", **when)
    matched, unmatched = (api.check(**{"content": "deadline is Monday"} | fields) for fields in (matching, other))
    assert (matched["would_be"], matched["decided_by"]["name"]) == ("active", "Ours")
    assert (unmatched["would_be"], unmatched["decided_by"]) == ("held", {"kind": "policy", "name": "human_in_loop"})


def test_a_rule_can_name_all_that_a_judge_can_say_of_a_high_conflict():
    assert ({*KINDS, "duplicate"}, set(RECOMMENDATIONS)) == (set(Kind.values), set(Recommendation.values))


def test_the_first_active_rule_that_matches_decides(api):
    api.write("deadline is Friday")
    first, second = api.add_rule("review", name="First"), api.add_rule("keep_new", name="Second")

    def decider():
        return api.check("deadline is Monday")["decided_by"]["name"]

    assert decider() == "First"
    api.patch(f"/api/triage-rules/{first['id']}", {"position": second["position"]})
    assert decider() == "Second"
    api.patch(f"/api/triage-rules/{second['id']}", {"active": False})
    assert decider() == "First"
    expect(api.delete(f"/api/triage-rules/{first['id']}"), 204)
    assert decider() == "human_in_loop"


def test_no_rule_applies_under_ignore(api, judge):
    api.set_policy("ignore")
    api.add_rule("hold")
    api.write("deadline is Friday")
    assert api.write("deadline is Monday")["check"] == "skipped"
    assert judge.calls == []


@pytest.mark.parametrize(
    ("then", "old", "new"),
    [
        ("keep_new", {}, {"workflow": "launch"}),
        ("keep_new", {}, {"scope": "private"}),
        ("keep_new", {"content": "deadline is Friday; venue is Leeds"}, {}),
        ("keep_new", {}, {"stated_at": "2020-01-01T00:00:00Z"}),
        ("keep_new", {}, {"valid_to": "2999-01-01T00:00:00Z"}),
        ("keep_new", {"type": "event", "stated_at": "2020-01-01T00:00:00Z"}, {"type": "event"}),
        ("keep_old", {"scope": "private"}, {}),
        ("keep_old", {}, {"content": "deadline is Monday; venue is Leeds"}),
    ],
)
@pytest.mark.parametrize(("policy", "status"), [("human_in_loop", "held"), ("timestamp_wins", "active")])
def test_what_a_rule_may_not_retire_goes_to_a_person(api, policy, status, then, old, new):
    api.set_policy(policy)
    api.add_rule(then, name="Ours")
    first = api.write(**{"content": "deadline is Friday"} | old)
    second = api.write(**{"content": "deadline is Monday"} | new, status=409 if status == "held" else 201)
    assert api.statuses(first, second) == ["active", status]
    assert [conflict["rule"] for conflict in api.open_conflicts()] == ["Ours"]


def test_a_write_that_is_held_for_one_conflict_retires_nothing_for_another(api):
    own, others = api.flag("deadline is Friday")[0], api.write("deadline is Sunday", "planner")
    run_due_checks()
    api.set_policy("human_in_loop")
    api.add_rule("keep_new", same_agent=True)
    write = api.write("deadline is Monday", status=409)
    assert api.statuses(own, others, write) == ["active", "active", "held"]

    api.remove(others)
    run_due_checks()
    assert api.statuses(own, write) == ["superseded", "active"]


def test_each_conflict_of_a_write_names_its_own_rule_and_rolls_back_with_it(api):
    own, others = api.flag("deadline is Friday")[0], api.write("deadline is Sunday", "planner")
    api.set_policy("timestamp_wins")
    api.add_rule("keep_both", name="Beside", same_agent=False)
    write = api.write("deadline is Monday")
    assert api.statuses(own, others, write) == ["superseded", "active", "active"]
    assert {(c["resolution"]["action"], c["resolution"]["rule"]) for c in write["conflicts"]} == {
        ("keep_new", None),
        ("keep_both", "Beside"),
    }
    assert api.roll_back(agent="planner", preview=True)["judged_again"] == []

    api.roll_back(rule="Beside")
    assert api.statuses(own, others, write) == ["active", "active", "removed"]


def test_under_flag_for_review_only_a_write_that_may_be_blocked_waits(api):
    api.flag("deadline is Friday")
    api.add_rule("hold", weaker=True)
    api.add_rule("keep_new", same_agent=True)
    assert api.write("venue is Leeds")["check"] == "pending"
    held = api.write("deadline is Monday", status=409, **GUESS)
    again = api.write("deadline is Monday", status=409, **GUESS)
    assert (again["memory"]["id"], again["decided_by"]) == (held["memory"]["id"], held["decided_by"])


def test_a_backlog_of_own_updates_leaves_the_last_one(api):
    api.add_rule("keep_new", same_agent=True)
    writes = api.flag("PR 7 is in draft", "PR 7 is in review", "PR 7 is merged")
    run_due_checks()
    assert api.statuses(*writes) == ["superseded", "superseded", "active"]
    assert api.list("cases") == []


def test_a_rule_does_not_overrule_the_reviewer_who_undid_it(api):
    api.add_rule("keep_new")
    writes = api.flag("PR 7 is in draft", "PR 7 is merged")
    api.undo(api.list("conflicts")[0]["resolution"])
    run_due_checks()
    assert api.statuses(*writes) == ["active", "active"]


def test_nor_does_it_when_a_fallback_judges_check_is_repeated(api, judge):
    api.add_rule("keep_new")
    judge.degraded = True
    writes = api.flag("PR 7 is in draft", "PR 7 is merged")
    api.undo(api.list("conflicts")[0]["resolution"])
    run_checks_now()
    assert api.statuses(*writes) == ["active", "active"]


@pytest.mark.parametrize("after_hours", [None, 0])
def test_no_rule_retires_a_memory_that_no_judge_has_read_against_the_write(api, after_hours):
    api.add_rule("keep_new", after_hours=after_hours)
    (old,) = api.flag("deadline is Friday; venue is Leeds", agent="planner")
    api.flag("deadline is Monday", supersedes=old["memory"]["id"])
    settle_due_reviews()
    assert (api.statuses(old), len(api.open_conflicts())) == (["active"], 1)


@pytest.mark.parametrize("for_others", [None, "keep_old"])
def test_anothers_blocked_attempt_does_not_stop_an_agents_own_update(api, for_others):
    api.add_rule("keep_new", same_agent=True)
    if for_others:
        api.add_rule(for_others)
    old = api.write("PR 7 is in draft", "coder")
    attempt, again = (api.write("PR 7 is merged", "scraper", status=409) for _ in range(2))
    assert attempt["memory"]["id"] == again["memory"]["id"]
    assert api.statuses(old, api.write("PR 7 is merged", "coder")) == ["superseded", "active"]


def test_a_reviewers_text_is_no_agents_own(api):
    api.resolve(api.clash()[2], "manual", manual_content="deadline is Tuesday")
    api.add_rule("keep_new", same_agent=True)
    api.write("deadline is Monday", "executor-bot", status=409)


def test_a_rules_decision_can_be_overturned(api):
    api.add_rule("keep_both")
    old, new = api.write("deadline is Friday"), api.write("deadline is Monday")
    api.resolve(new["conflicts"][0], "keep_both", status=409)
    api.resolve(new["conflicts"][0], "keep_old")
    assert api.statuses(old, new) == ["active", "removed"]


def test_a_failed_check_holds_what_a_rule_could_have_blocked(api, judge):
    api.flag("deadline is Friday")
    api.add_rule("hold", weaker=True)
    judge.failure = JudgeError("down")
    sure, guess = api.write("venue is Leeds"), api.write("cake is lemon", status=409, **GUESS)
    judge.failure = None
    run_checks_now()
    assert api.statuses(sure, guess) == ["active", "active"]


def test_what_the_judge_cannot_read_is_held_until_a_person_decides(api, judge):
    first, second = api.flag("deadline is Friday", "venue is Leeds")
    api.add_rule("keep_new")
    api.add_rule("keep_new", name="Soon", after_hours=0)
    api.add_rule("hold", name="Unread", unsupported=True)
    judge.failure = UnsupportedLanguage()
    held = api.write("Die Frist ist Montag", status=409)
    assert (held["check"], held["decided_by"]["name"]) == ("unsupported", "Unread")
    assert api.write("Die Frist ist Montag", status=409)["memory"]["id"] == held["memory"]["id"]
    replacing = api.write("Der Ort ist York", "other", supersedes=second["memory"]["id"], status=409)
    assert [len(case["memories"]) for case in api.list("cases")] == [2, 2]
    api.remove(replacing)

    api.remove({"memory": held["conflicts"][0]["old"]})
    run_due_checks()
    (conflict,) = api.open_conflicts()
    assert sorted(api.statuses(first, second, held)) == ["active", "held", "removed"]
    api.resolve(conflict, "keep_both")
    run_due_checks()
    assert api.statuses(held) == ["active"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"when": {"sameAgent": True}}, "Did you mean same_agent"),
        ({"when": {"user_id": "ana"}}, "The known keys"),
        ({"when": {"workflow": ""}}, "blank"),
        ({"when": {"unsupported": True}}, "can only be held"),
        ({"when": {"unsupported": True, "weaker": True}, "then": "hold"}, "leave out weaker"),
        ({"when": {"kind": "duplicate"}}, "not a valid choice"),
        ({"then": "hold", "after_hours": 1}, "has to settle"),
        ({"after_hours": "nan"}, "valid number"),
        ({"afterHours": 3}, "Did you mean after_hours"),
        ({"spot_check_share": 5}, "less than or equal to 1"),
        ({"name": "Taken"}, "already a rule"),
    ],
)
def test_a_rule_that_makes_no_sense_is_refused(api, body, words):
    api.add_rule("review", name="Taken")
    reply = api.post("/api/triage-rules", {"name": "Ours", "when": {}, "then": "keep_new"} | body)
    assert words in expect(reply, 400)["error"]
    assert len(api.list("triage-rules")) == 1


def test_a_change_replaces_the_conditions_and_leaves_the_rest(api, team):
    rule = api.add_rule("keep_new", after_hours=72, same_agent=True, workflow="a-*")
    assert rule["sentence"] == (
        "When an agent updates its own memory in a workflow matching a-*, and nobody has decided after 3 days, "
        "keep the new one."
    )
    path = f"/api/triage-rules/{rule['id']}"
    changed = expect(api.patch(path, {"when": {"weaker": False}}), 200)
    assert (changed["when"], changed["after_hours"]) == ({"weaker": False}, 72)
    assert expect(api.patch(path, {"after_hours": None}), 200)["after_hours"] is None
    expect(team.key("reviewer").patch(path, {"active": False}), 403)
    expect(team.key().get("/api/triage-rules"), 403)


def test_the_backtest_foretells_what_the_rule_then_does(api):
    def history():
        for number, (agent, old) in enumerate([("bot", ""), ("bot", ""), ("other", ""), ("bot", "; x is y")]):
            api.flag(f"item {number} is old{old}", user_id=f"{len(api.list('triage-rules'))} {number}")
            api.flag(f"item {number} is new", agent=agent, user_id=f"{len(api.list('triage-rules'))} {number}")

    history()
    agreeing, other, *_ = api.open_conflicts()
    api.resolve(agreeing, "keep_new")
    api.resolve(other, "keep_both")
    rule = {"name": "Ours", "when": {"same_agent": True}, "then": "keep_new"}
    backtest = expect(api.post("/api/triage-rules/backtest", rule), 200)
    counts = [backtest[name] for name in ("replayed", "conflicts", "settled", "left_to_review", "agreed", "disagreed")]
    assert (counts, backtest["disagreements"][0]["conflict"]) == ([4, 3, 2, 1, 1, 1], other["id"])

    saved = expect(api.post("/api/triage-rules", rule), 201)
    history()
    assert len(api.list("conflicts", rule=saved["id"])) == backtest["settled"]
    assert expect(api.post("/api/triage-rules/backtest", rule), 200)["taken_by_others"] == 6
