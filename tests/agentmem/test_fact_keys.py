import pytest
from django.utils import timezone

from conflicts.judges.base import JudgeError
from tests.support.team import run_checks_now


@pytest.mark.parametrize("key", ["deadline", "k" * 500])
def test_a_fact_key_replaces_the_authors_own_memory_under_any_policy(v1, key):
    v1("PUT", "policies", {"policy": "human_in_loop"})
    friday = v1.write("deadline is Friday", factKey=key)["writeId"]
    between = timezone.now().isoformat()
    monday = v1.write("deadline is Monday", factKey=key)["writeId"]
    v1.write("unrelated", factKey=key + "2")
    assert v1.write("deadline is Monday", factKey=key, status=200)["writeId"] == monday

    assert v1("GET", f"memory/{friday}/history")["supersededBy"]["id"] == monday
    assert v1.search() == ["deadline is Monday", "unrelated"]
    assert v1.search(atTime=between) == ["deadline is Friday"]


def test_a_fact_key_reaches_one_workflow_one_scope_and_no_other_agents_private_memory(v1):
    v1.write("first", factKey="k")
    v1.write("second", factKey="k", workflowId="w")
    v1.write("third", factKey="k", scope="team")
    v1.write("fourth", "other", factKey="k")
    assert v1.search() == ["first", "second", "third"]


def test_taking_another_agents_key_is_a_conflict_unless_the_policy_is_ignore(v1, api):
    fact = {"factKey": "venue", "scope": "team"}
    v1.write("we meet in Oslo", "ann", **fact)
    v1.write("we meet in Lima", "bob", **fact)
    v1("PUT", "policies", {"policy": "human_in_loop"})
    assert v1.write("we meet in Pune", "cy", status=409, **fact)["conflicts"][0]["content"] == "we meet in Lima"
    assert v1.search() == ["we meet in Lima"]

    api.resolve(api.open_conflicts()[0], "keep_new")
    v1.write("we meet in Kyiv", "cy", **fact)
    assert v1.search() == ["we meet in Kyiv"]


def test_repeating_a_memory_with_a_key_gives_it_the_key(v1):
    v1.write("we meet in Oslo")
    v1.write("we meet in Oslo", factKey="venue", status=200)
    v1.write("we meet in Lima", factKey="venue")
    assert v1.search() == ["we meet in Lima"]


def test_a_write_whose_key_changes_hands_meanwhile_replaces_the_new_holder(v1, judge):
    def overtake(new, candidates):
        judge.reset()
        v1.write("we meet in Lima", factKey="venue")

    v1("PUT", "policies", {"policy": "timestamp_wins"})
    v1.write("a bystander")
    v1.write("we meet in Oslo", factKey="venue")
    judge.while_judging = overtake
    pune = v1.write("we meet in Pune", factKey="venue")["writeId"]
    assert [old["content"] for old in v1("GET", f"memory/{pune}/history")["supersedes"]] == ["we meet in Lima"]


def test_undoing_the_repeats_that_brought_a_key_takes_it_away(v1, api):
    v1.write("we meet in Oslo")
    for _ in range(2):
        v1.write("we meet in Oslo", factKey="venue", status=200)
    second, first, _ = api.list("decisions")

    api.undo({"decision_id": first["id"]})
    v1.write("we meet in Lima", factKey="venue")
    assert v1.search() == ["we meet in Lima"]
    api.undo({"decision_id": api.list("decisions")[0]["id"]})

    api.undo({"decision_id": second["id"]})
    v1.write("we meet in Pune", factKey="venue")
    assert v1.search() == ["we meet in Oslo", "we meet in Pune"]


def test_the_same_words_under_another_key_are_another_fact(v1):
    v1.write("Paris", factKey="home")
    v1.write("Paris", factKey="work")
    v1.write("Lyon", factKey="work")
    assert v1.search() == ["Lyon", "Paris"]


def test_no_agent_can_plant_a_key_on_anothers_memory(v1):
    v1.write("the valve is shut", "ann", scope="team")
    v1.write("the valve is shut", "bad", scope="team", factKey="status")
    v1.write("the build is green", "ann", scope="team", factKey="status")
    assert v1.search() == ["the build is green", "the valve is shut"]


def test_a_key_that_is_only_a_tag_is_a_key_like_any_other(v1, api):
    api.write("Paris", scope="private", tags=["fact:home"])
    v1.write("Paris", factKey="work")
    v1.write("Lyon", factKey="work")
    assert v1.search() == ["Lyon", "Paris"]
    v1.write("Nice", factKey="home")
    assert v1.search() == ["Lyon", "Nice"]


@pytest.mark.parametrize("second_is_held", [True, False])
def test_writes_to_a_key_that_wait_for_the_judge_end_with_the_last(v1, judge, second_is_held):
    v1.write("a bystander")
    v1("PUT", "policies", {"policy": "human_in_loop"})
    judge.failure = JudgeError("down")
    v1.write("we meet in Oslo", factKey="venue", status=409)
    judge.failure = JudgeError("down") if second_is_held else None
    v1.write("we meet in Lima", factKey="venue", status=409 if second_is_held else 201)
    judge.failure = None
    run_checks_now()
    assert v1.search() == ["a bystander", "we meet in Lima"]
