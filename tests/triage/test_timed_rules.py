import pytest

from accounts.actors import Actor
from conflicts.judges.base import JudgeError
from conflicts.services.detection.background_checks import run_due_checks
from conflicts.services.lifecycle import correct_memory
from conflicts.tasks import settle_due_reviews
from tests.support.team import run_checks_now


def test_a_held_write_is_settled_once_it_has_waited(api, clock):
    api.add_rule("keep_new", name="Three days", after_hours=72)
    old, new, conflict = api.clash()
    clock.skip(hours=71)
    settle_due_reviews()
    assert api.statuses(old, new) == ["active", "held"]

    clock.skip(hours=1)
    settle_due_reviews()
    assert api.statuses(old, new) == ["superseded", "active"]
    assert api.read(f"conflicts/{conflict['id']}")["resolution"]["actor"]["name"] == "Three days"


def test_what_a_person_has_reopened_stays_open(api):
    api.add_rule("keep_new", name="Now", after_hours=0)
    old, new, _ = api.clash()
    settle_due_reviews()
    api.roll_back(rule="Now")
    run_due_checks()
    settle_due_reviews()
    assert api.statuses(old, new) == ["active", "held"]


def test_it_waits_while_a_reviewer_has_the_page_open(api, team, clock):
    api.add_rule("keep_old", after_hours=0)
    _, new, conflict = api.clash()
    team.client("reviewer").get(f"/conflicts/{conflict['id']}")
    settle_due_reviews()
    assert api.statuses(new) == ["held"]
    clock.skip(minutes=6)
    settle_due_reviews()
    assert api.statuses(new) == ["removed"]


def test_an_earlier_rule_that_waits_longer_keeps_a_later_one_off(api, clock):
    api.add_rule("keep_old", after_hours=48, workflow="legal")
    api.add_rule("keep_new", after_hours=1)
    legal, other = (api.clash(name, workflow=name)[1] for name in ("legal", "sales"))
    clock.skip(hours=2)
    settle_due_reviews()
    assert api.statuses(legal, other) == ["held", "active"]


@pytest.mark.parametrize("second_rule", [None, "keep_old"])
def test_a_held_write_waits_unless_the_rules_agree_on_all_of_its_conflicts(api, second_rule):
    api.flag("deadline is Friday")
    api.flag("deadline is Sunday", agent="planner")
    api.resolve(api.open_conflicts()[0], "keep_both")
    api.set_policy("human_in_loop")
    write = api.write("deadline is Monday", status=409)
    api.add_rule("keep_new", after_hours=0, same_agent=True)
    if second_rule:
        api.add_rule(second_rule, after_hours=0)
    settle_due_reviews()
    assert api.statuses(write) == ["held"]


def test_it_retires_no_more_than_at_once_and_nothing_under_ignore(api):
    api.add_rule("keep_new", after_hours=0)
    api.flag("deadline is Friday; venue is Leeds", "deadline is Monday")
    api.flag("cake is lemon", "cake is carrot", workflow="party")
    api.set_policy("ignore", workflow="party")
    settle_due_reviews()
    assert len(api.open_conflicts()) == 2


def test_a_rollback_or_a_restore_is_not_reversed_through_a_conflict_that_only_came_back(api):
    api.add_rule("keep_new", name="Now", after_hours=0)
    writes = api.flag("room is 1", "room is 2", "room is 3")
    settle_due_reviews()
    api.roll_back(rule="Now")
    cakes = api.flag("cake is lemon", "cake is carrot")
    api.remove(cakes[0])
    api.restore(cakes[0])
    settle_due_reviews()
    assert api.statuses(*writes, *cakes) == ["active"] * 5


def test_a_held_write_that_its_author_has_taken_back_is_not_released(api):
    api.add_rule("keep_new", after_hours=0)
    api.set_policy("human_in_loop")
    true = api.write("deadline is Friday", "planner")
    held = api.write("deadline is Monday", fact_key="deadline", status=409)
    api.write("deadline is Friday.", fact_key="deadline")
    settle_due_reviews()
    assert api.statuses(true, held) == ["active", "held"]


def test_a_restored_memory_is_not_retired_for_one_that_came_while_it_was_away(api):
    api.add_rule("keep_new", after_hours=0)
    (restored,) = api.flag("cake is lemon")
    api.remove(restored)
    (meanwhile,) = api.flag("cake is carrot")
    api.restore(restored)
    run_due_checks()
    settle_due_reviews()
    assert (api.statuses(restored, meanwhile), len(api.open_conflicts())) == (["active", "active"], 1)


def test_a_reviewers_text_yields_only_to_what_is_written_after_it(api, team):
    _, typo = api.flag("cake is lemon", "cake carrot")
    text, _ = correct_memory(
        actor=Actor.for_member(team.member("reviewer")), memory_id=typo["memory"]["id"], content="cake is carrot"
    )
    run_due_checks()
    api.add_rule("keep_old", after_hours=0, agent="bot")
    settle_due_reviews()
    assert api.recall() == ["cake is carrot", "cake is lemon"]

    api.add_rule("keep_new", after_hours=0)
    api.flag("cake is plum", agent="baker")
    settle_due_reviews()
    assert api.read(f"memories/{text.pk}")["status"] == "superseded"


def test_a_held_write_is_not_released_while_its_check_keeps_failing(api, judge):
    named = api.write("Lunch at noon", "planner")
    api.set_policy("human_in_loop")
    api.add_rule("keep_both", after_hours=0)
    judge.failure = JudgeError("out of order")
    held = api.write("room is 6", supersedes=named["memory"]["id"], status=409)
    settle_due_reviews()
    assert api.statuses(held) == ["held"]

    judge.failure = None
    run_checks_now()
    settle_due_reviews()
    assert api.statuses(held) == ["active"]
