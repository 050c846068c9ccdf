import pytest

from conflicts.services.detection.background_checks import run_due_checks
from conflicts.tasks import settle_due_reviews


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
