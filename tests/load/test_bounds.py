"""The work for one request is bounded, whatever its text."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given
from hypothesis import strategies as st

from conflicts.judges import budget
from conflicts.services.detection import results
from memories.models import Embedding, Word
from memories.passages import MAX_PASSAGES, split_passages
from memories.services import pool
from tests.support.team import Api, expect, run_checks_now


def crates(colour):
    return " ".join(f"Crate {number} was {colour}." for number in range(564))[:10_000]


def statements_of(call):
    with CaptureQueriesContext(connection) as queries:
        call()
    return [query["sql"] for query in queries]


@given(st.lists(st.integers(1, 450), min_size=1, max_size=4))
def test_any_text_has_few_passages_and_they_hold_all_of_it(lengths):
    text = " ".join(f"{n}{'x' * lengths[n % len(lengths)]}."[:400] for n in range(2500))[:10_000]
    passages = split_passages(text)
    assert len(passages) <= MAX_PASSAGES
    assert "".join("".join(passages).split()) == "".join(text.split())


@pytest.mark.parametrize("exact_limit", [pool.EXACT_SEARCH_LIMIT, 0], ids=["exactly", "through the index"])
def test_a_long_write_searches_once_and_is_indexed_before_the_lock(api, monkeypatch, exact_limit):
    monkeypatch.setattr(pool, "EXACT_SEARCH_LIMIT", exact_limit)
    api.write(crates("red"))
    api.set_policy("timestamp_wins")
    statements = statements_of(lambda: api.write(crates("blue")))
    locked = next(place for place, sql in enumerate(statements) if "pg_advisory_xact_lock" in sql)
    assert len(statements) < 35
    assert sum("<=>" in sql for sql in statements) in (1, 2)
    assert not [sql for sql in statements[locked:] if "memories_embedding" in sql or "memories_word" in sql]


def test_a_long_recall_takes_one_query_more_than_a_short_one(api):
    api.write("Crate 7 was red.")
    long, short = (len(statements_of(partial(api.recall, text))) for text in (crates("red"), "crate"))
    assert long == short + 1


@pytest.mark.parametrize(
    ("arrival", "searches", "conflicts"), [("Crate 3 was blue; room is 2", 2, 1), ("Ice melts", 1, 0)]
)
def test_a_long_write_searches_again_only_for_a_near_arrival_and_never_under_the_lock(
    api, judge, transactional_db, arrival, searches, conflicts
):
    for number in range(10):
        api.write(f"Crate {number} was painted.")
    api.set_policy("timestamp_wins", workflow="long")

    def write_it():
        Api(api.secret).write(arrival)
        connection.close()

    def meanwhile(new, candidates):
        judge.reset()
        with ThreadPoolExecutor() as thread:
            thread.submit(write_it).result()

    judge.while_judging = meanwhile
    replies = []
    text = f"Crate 3 was blue; room is 6;\n{crates('blue')[:900]}"
    statements = statements_of(lambda: replies.append(api.write(text, workflow="long")))

    assert (replies[0]["check"], len(replies[0]["conflicts"])) == ("done", conflicts)
    assert sum("memories_word WHERE key" in sql for sql in statements) == searches
    is_locked = False
    for sql in statements:
        is_locked = "pg_advisory_xact_lock" in sql or (is_locked and sql != "COMMIT")
        assert not (is_locked and "<=>" in sql)
    assert Embedding.objects.filter(memory=replies[0]["memory"]["id"]).count() == len(split_passages(text))


def test_a_long_write_meets_an_arrival_that_only_its_words_bring_near(api, judge, transactional_db):
    for number in range(12):
        api.write(f"Crate QX77{number:02} is painted blue")
    api.set_policy("flag_for_review")
    api.set_policy("timestamp_wins", workflow="long")
    arrival = "Crate QX7731 is leaking diesel onto the floor of the north warehouse"

    def write_it():
        Api(api.secret).write(arrival)
        connection.close()

    def meanwhile(new, candidates):
        judge.reset()
        with ThreadPoolExecutor() as thread:
            thread.submit(write_it).result()

    judge.while_judging = meanwhile
    api.write("Crate QX7731 is painted blue.\n" + "Nothing else of note today. " * 16, workflow="long")
    assert any(arrival in candidates for _, candidates in judge.calls)


def test_a_long_text_is_not_compared_with_every_passage_of_a_few_long_memories(api, monkeypatch):
    monkeypatch.setattr(pool, "EXACT_SEARCH_LIMIT", 10)
    api.write(crates("red"))
    long, short = (" ".join(statements_of(partial(api.recall, text, limit=1))) for text in (crates("blue"), "crate"))
    assert ("hnsw" in long, "hnsw" in short) == (True, False)


def test_a_repeat_leaves_no_vectors_or_words_behind(api):
    first = api.write("room is 2")
    api.write("room is 2", status=200)
    for model in (Embedding, Word):
        assert {str(pk) for pk in model.objects.values_list("memory_id", flat=True)} == {first["memory"]["id"]}


def test_a_check_over_its_budget_is_left_to_a_worker_and_never_reads_as_no_conflict(api, real_judge, monkeypatch):
    monkeypatch.setattr(budget, "FOR_ONE_REQUEST", 0.5)
    old = api.write("The deadline is Friday.")
    api.set_policy("timestamp_wins")
    assert (
        "in parts"
        in expect(api.post("/api/check", {"content": "The deadline is Monday.", "agent": "bot"}), 422)["error"]
    )
    new = api.write("The deadline is Monday.")
    assert (new["check"], api.statuses(old, new)) == ("pending", ["active", "active"])
    run_checks_now()
    assert (api.memory(new)["check"], api.statuses(old, new)) == ("done", ["superseded", "active"])


def test_a_repeat_lists_its_first_conflicts_and_counts_them_all(api, monkeypatch):
    monkeypatch.setattr(results, "LISTED_FOR_A_REPEAT", 2)
    api.write("room is 0")
    api.set_policy("human_in_loop")
    for number in (1, 2, 3):
        assert api.write(f"room is {number}", status=409)["conflict_count"] == 1
    reply = api.write("room is 0", status=200)
    assert ([conflict["number"] for conflict in reply["conflicts"]], reply["conflict_count"]) == ([1, 2], 3)


@pytest.mark.parametrize("by", ["correction", "merge"])
def test_a_reviewers_long_text_is_indexed_before_the_lock(api, by):
    api.flag("room is 1", "room is 2")
    (conflict,) = api.open_conflicts()
    path, body = {
        "correction": (f"memories/{conflict['new']['id']}/correct", {"content": crates("red")}),
        "merge": (f"conflicts/{conflict['id']}/resolve", {"action": "manual", "manual_content": crates("red")}),
    }[by]
    statements = statements_of(lambda: api.post(f"/api/{path}", body))
    locked = next(place for place, sql in enumerate(statements) if "pg_advisory_xact_lock" in sql)
    assert not [sql for sql in statements[locked:] if "memories_embedding" in sql or "memories_word" in sql]
    assert api.recall("Was crate 7 red?")[0] == crates("red")
