"""An Idempotency-Key belongs to one request."""

import pytest

from tests.support.team import expect

KEY = {"Idempotency-Key": "k"}


def batch(api, *contents, status=200):
    body = {"memories": [{"content": content, "agent": "bot"} for content in contents]}
    return expect(api.post("/api/memories/batch", body, headers=KEY), status)


@pytest.mark.parametrize("content", ["room is 2", "room is 6"])
def test_the_key_of_an_erased_memory_stores_nothing_and_says_so(api, content):
    api.erase(expect(api.post("/api/memories", {"content": "room is 2", "agent": "bot"}, headers=KEY), 201))
    refusal = expect(api.post("/api/memories", {"content": content, "agent": "bot"}, headers=KEY), 422)
    assert ("erased" in refusal["error"], api.recall()) == (True, [])


@pytest.mark.parametrize("other", [["x", "y", "z"], ["a", "b", "c"], ["a"], ["a", "x"], ["b", "a"]])
def test_another_batch_under_the_same_key_is_refused_whole(api, other):
    first = batch(api, "a", "b")
    assert "different write" in batch(api, *other, status=422)["error"]
    assert (batch(api, "a", "b"), api.recall()) == (first, ["a", "b"])


def test_a_batch_that_was_cut_short_goes_on(api, judge):
    def crash(new, candidates):
        if new.content == "b":
            raise SystemExit

    api.set_policy("timestamp_wins")
    judge.while_judging = crash
    with pytest.raises(SystemExit):
        batch(api, "a", "b")
    judge.reset()
    assert [item["status"] for item in batch(api, "a", "b")["results"]] == [201, 201]
    assert len(api.list("decisions")) == 2
