import asyncio
import random
from datetime import timedelta

import pytest
from django.utils import timezone
from langgraph.store.base import GetOp, InvalidNamespaceError, PutOp
from langgraph.store.memory import InMemoryStore

from memories.api import users
from tests.support.team import expect, run_checks_now
from tiebreak_client import ApiError, Tiebreak
from tiebreak_client.langgraph import TiebreakStore, WriteHeld, WriteRefused

NAMESPACES = [("a",), ("a", "b"), ("a", "b", "c"), ("ab",), ("b", "b"), (" a", "50%41 "), ("a", "ü_*")]
KEYS = ["k", " k", "", "%", "7b0e5f0e-3c55-4c2e-9d53-0d9a4f8f6a11"]
FILTERS = [
    None,
    {"n": 1},
    {"n": {"$gt": 0, "$lte": 2}},
    {"n": {"$ne": 2}},
    {"more": {"list": [1, "x"]}},
    {"text": "Tea"},
]
ANN = ("memories", "ann")


@pytest.fixture
def store(client):
    return TiebreakStore(client)


def random_value(chance):
    text = chance.choice(["Tea", " tea\n", "", "Чай"])
    shapes = [{}, {"text": text}, {"content": {"content": text}, "kind": None}, {"more": {"list": [1, "x"], "f": 0.5}}]
    return chance.choice(shapes) | {"n": chance.randrange(3)}


def seen(items):
    return sorted((item.namespace, item.key, sorted(item.value.items())) for item in items if item)


@pytest.mark.parametrize(
    ("seed", "policy", "steps"),
    [(0, "timestamp_wins", 40), *(pytest.param(n, "human_in_loop", 400, marks=pytest.mark.slow) for n in (1, 2))],
)
def test_random_operations_give_what_the_store_in_memory_gives(store, api, seed, policy, steps, monkeypatch):
    monkeypatch.setattr(users, "USERS_IN_A_PAGE", 3)
    api.set_policy(policy)
    api.write("Tea, for everyone", fact_key="k", metadata={"langgraph": {"value": {}}})
    reference, chance = InMemoryStore(), random.Random(seed)

    for _ in range(steps):
        namespace, key = chance.choice(NAMESPACES), chance.choice(KEYS)
        prefix, filter = namespace[: chance.randrange(4)], chance.choice(FILTERS)
        match chance.choice(["put", "put", "put", "delete", "batch", "search", "query", "list"]):
            case "put":
                value = random_value(chance)
                for each in (store, reference):
                    each.put(namespace, key, value)
            case "delete":
                namespace, key = chance.choice([(namespace, key), *(each[:2] for each in seen(reference.search(())))])
                for each in (store, reference):
                    each.delete(namespace, key)
            case "batch":
                ops = [PutOp(namespace, key, None), PutOp(namespace, key, random_value(chance)), GetOp(namespace, key)]
                assert seen(asyncio.run(store.abatch(ops))) == seen(reference.batch(ops))
            case "search":
                pages = [store.search(prefix, filter=filter, offset=at, limit=size) for at, size in [(0, 2), (2, 99)]]
                assert seen(pages[0] + pages[1]) == seen(reference.search(prefix, filter=filter, limit=101))
            case "query":
                found = store.search(prefix, filter=filter, query="tea", limit=99)
                assert seen(found) == seen(reference.search(prefix, filter=filter, limit=99))
                assert [item.score for item in found] == sorted((item.score for item in found), reverse=True)
            case "list":
                asked = {
                    "prefix": chance.choice([prefix, ("*", "b")]),
                    "suffix": chance.choice([None, ("b",), ("*", "c")]),
                }
                asked |= {"max_depth": chance.choice([None, 1, 2]), "offset": chance.randrange(2)}
                # The reference goes on listing a namespace that is empty, or was only asked about.
                filled = InMemoryStore()
                filled.batch(PutOp(item.namespace, item.key, {}) for item in reference.search((), limit=99))
                assert store.list_namespaces(**asked) == filled.list_namespaces(**asked)
        assert seen([store.get(namespace, key)]) == seen([reference.get(namespace, key)])
    assert len(seen(store.search((), limit=99))) > 5


def test_different_namespaces_never_conflict_and_a_held_put_never_looks_stored(store, api):
    api.set_policy("human_in_loop")
    for place, namespace in enumerate([ANN, ("memories", "bob"), ("memories",), (*ANN, "work")]):
        store.put(namespace, "first", {"content": f"home is {place}"})
    assert api.list("conflicts") == []

    with pytest.raises(WriteHeld, match="clashes with: home is 0") as held:
        store.put(ANN, "second", {"content": "home is York"})
    assert store.get(ANN, "second") is None
    assert [item.key for item in store.search(ANN, query="home")] == ["first", "first"]

    store.delete(ANN, "second")
    assert held.value.write.wait(0).status == "removed"


def test_a_put_of_what_the_agent_has_said_elsewhere_is_stored(store, client):
    client.remember("home is Leeds", user_id="memories.ann")
    store.put(ANN, "home", {"content": "home is Leeds", "since": 2019})
    assert store.get(ANN, "home").value == {"content": "home is Leeds", "since": 2019}


def test_a_put_that_the_policy_refuses_raises(site, team, api):
    store = TiebreakStore(Tiebreak(site, team.key(agent="ada", agent_role="executor").secret))
    api.set_policy("planner_wins")
    api.write("home is Leeds", role="planner", user_id="memories.ann")
    with pytest.raises(WriteRefused, match="home is Leeds"):
        store.put(ANN, "home", {"content": "home is York"})


def test_a_reviewers_correction_shows_in_the_value(store, api):
    store.put(ANN, "note", {"content": "home is Leeds", "mood": 3})
    store.put(ANN, "profile", {"city": "Leeds", "pets": ["cat", "dog"]})
    store.put(ANN, "film", {"title": "Up", "reel": "00ff"}, index=["title"])
    memories = api.list("memories")
    assert [each["content"] for each in memories] == [
        "film: Up",
        "profile: city: Leeds; pets: cat, dog",
        "home is Leeds",
    ]

    for memory in memories:
        expect(api.post(f"/api/memories/{memory['id']}/correct", {"content": f"York {memory['fact_key']}"}), 201)
    assert store.get(ANN, "note").value == {"content": "York note", "mood": 3}
    assert store.get(ANN, "profile").value == {"content": "York profile"}


def test_a_key_lists_only_the_namespaces_that_its_agent_wrote_within_its_pins(store, site, team, api):
    store.put(ANN, "k", {})
    store.put(("memories", "bob"), "k", {})
    api.write("home is Oslo", "ada", user_id="outside the store", fact_key="home")

    def store_of(**pins):
        return TiebreakStore(Tiebreak(site, team.key(**pins).secret))

    assert store_of(agent="ada").list_namespaces() == [ANN, ("memories", "bob")]
    assert store_of(agent="ada", user_id="memories.ann").list_namespaces() == [ANN]
    assert store_of(agent="ada", workflow="other").list_namespaces() == []
    assert store_of(agent="eve").list_namespaces() == []
    assert [item.key for item in store_of(agent="eve").search(ANN)] == ["k"]
    with pytest.raises(ApiError, match="pinned to the user_id"):
        store_of(agent="ada", user_id="memories.ann").get(("memories", "bob"), "k")


def test_what_cannot_be_stored_is_refused_by_name(store, api):
    with pytest.raises(InvalidNamespaceError):
        store.batch([PutOp(("ann@example.com",), "k", {})])
    with pytest.raises(NotImplementedError, match="TTL"):
        store.batch([PutOp(ANN, "a", {}), PutOp(ANN, "k", {}, ttl=5)])
    with pytest.raises(ApiError, match="the limit is 8,192"):
        store.put(ANN, "k", {"content": "x", "blob": "x" * 9000})
    assert api.list("memories") == []


def test_a_put_that_arrives_already_superseded_raises(store, api):
    api.set_policy("timestamp_wins")
    api.write("home is Hull", user_id="memories.ann", stated_at=timezone.now() + timedelta(minutes=1))
    with pytest.raises(WriteRefused):
        store.put(ANN, "home", {"content": "home is York"})


def test_a_value_that_is_not_indexed_is_not_judged_or_scored(store, api):
    api.set_policy("timestamp_wins")
    store.put(ANN, "apollo", {"content": "deadline is Friday"}, index=False)
    store.put(ANN, "zeus", {"content": "deadline is Monday"})
    found = [(item.value["content"], item.score is None) for item in store.search(ANN, query="deadline")]
    assert found == [("deadline is Monday", False), ("deadline is Friday", True)]


def test_of_two_agents_under_one_key_the_last_to_put_stands(store, site, team, api):
    api.set_policy("flag_for_review")
    other = TiebreakStore(Tiebreak(site, team.key(agent="eve").secret))
    for each, state in [(store, "open"), (other, "shut"), (store, "open")]:
        each.put(ANN, "shop", {"content": f"shop is {state}"})
        run_checks_now()
        found = [other.get(ANN, "shop"), *other.search(ANN), *other.search(ANN, query="shop is shut")]
        assert [item.value["content"] for item in found] == [f"shop is {state}"] * 3


def test_a_workflow_has_a_store_of_its_own(store, site, team):
    store.put(ANN, "k", {})
    in_workflow = TiebreakStore(Tiebreak(site, team.key().secret, agent="ada", workflow="w"))
    in_workflow.delete(ANN, "k")
    assert (in_workflow.get(ANN, "k"), store.get(ANN, "k").value) == (None, {})


def test_what_has_stopped_being_true_is_gone(store, api):
    api.set_policy("flag_for_review")
    for town in ("Leeds", "York"):
        store.put(ANN, town, {"content": f"home is {town}"})
    run_checks_now()
    api.resolve(api.open_conflicts()[0], "keep_both", changed_at=timezone.now())
    assert ([item.key for item in store.search(ANN)], store.get(ANN, "Leeds")) == (["York"], None)
