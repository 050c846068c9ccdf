import shutil
from datetime import timedelta

import numpy as np
import pytest
from django.db import connection
from django.utils import timezone

from conflicts.services.lifecycle import expire_due_memories
from memories.embedder import DEFAULT_MODEL
from memories.hub import model_file
from memories.models import Embedding, Memory
from memories.services import pool, vectors
from tests.support.team import expect, run_checks_now


def test_the_best_match_comes_first(api):
    for text in ("The cat sleeps on the sofa.", "Invoices go out on the 5th.", "The build runs on Jenkins."):
        api.write(text)
    hits = api.hits("when do we bill customers?", limit=2)
    assert (len(hits), hits[0]["content"]) == (2, "Invoices go out on the 5th.")
    assert hits[0]["score"] > hits[1]["score"]
    assert api.list("memories", q="when do we bill customers?")[0]["id"] == hits[0]["id"]


def test_the_current_value_is_not_crowded_out_by_thirty_old_ones(api):
    api.set_policy("timestamp_wins")
    for number in range(31):
        api.write(f"The build number is {number}")
    assert api.recall("The build number is 3", limit=5) == ["The build number is 30"]


def test_a_sentence_at_the_end_of_a_long_memory_is_found(api):
    filler = " ".join(f"Item {number} of the minutes was noted without discussion." for number in range(150))
    long = api.write(f"{filler} The spare key is under the blue flowerpot.")
    api.write("The locksmith opens at nine.")
    assert api.hits("where is the spare key?")[0]["id"] == long["memory"]["id"]


def test_as_of_shows_what_stood_at_each_moment(api):
    moments = [timezone.now()]
    _, _, conflict = api.clash()
    moments.append(timezone.now())
    decision = api.resolve(conflict, "keep_new")
    moments.append(timezone.now())
    api.undo(decision)
    moments.append(timezone.now())

    friday, monday = ["deadline is Friday"], ["deadline is Monday"]
    assert [api.recall(as_of=moment.isoformat()) for moment in moments] == [[], friday, monday, friday]
    assert api.recall(as_of=moments[-1].date().isoformat()) == friday
    assert [memory["content"] for memory in api.list("memories", as_of=moments[2].isoformat())] == monday


def test_a_memory_leaves_recall_when_it_expires_and_can_be_restored(api, clock):
    reply = api.write("parking is free", expires_at=(timezone.now() + timedelta(hours=1)).isoformat())
    before = timezone.now()
    clock.skip(hours=2)
    assert (api.recall(), api.recall(as_of=before.isoformat())) == ([], ["parking is free"])

    expire_due_memories()
    assert api.statuses(reply) == ["expired"]

    api.restore(reply)
    expire_due_memories()
    assert api.recall() == ["parking is free"]


def test_a_rival_is_found_behind_a_crowd_that_shares_the_new_value(api, judge):
    crates = range(1, 21)
    for number in crates:
        api.write(f"The colour of crate {number} is red")
    api.set_policy("timestamp_wins")
    for number in crates:
        api.write(f"The colour of crate {number} is blue")
    assert api.recall() == sorted(f"The colour of crate {number} is blue" for number in crates)
    assert {len(candidates) for _, candidates in judge.calls} == {10}


def crowd(organisation, text, count, **fields):
    """Many memories whose vectors lie close around that of `text`."""
    memories = Memory.objects.bulk_create(
        Memory(organisation=organisation, content=f"filler {number}", agent="bot", **fields) for number in range(count)
    )
    noise = np.random.default_rng(0).normal(0, 0.005, (count, 1, 384))
    vectors.store(dict(zip(memories, vectors.embed(text) + noise, strict=True)))


@pytest.mark.parametrize("exact_limit", [pool.EXACT_SEARCH_LIMIT, 0], ids=["exactly", "through the index"])
def test_a_small_organisation_is_not_lost_in_a_large_ones_vectors(api, outsiders, monkeypatch, exact_limit):
    monkeypatch.setattr(pool, "EXACT_SEARCH_LIMIT", exact_limit)
    crowd(outsiders.organisation, "The delivery date is 9 May", 400)
    with connection.cursor() as cursor:
        # Makes the index give up among 400 as it would among 20,000.
        cursor.execute("SET LOCAL hnsw.max_scan_tuples = 10; SET LOCAL enable_sort = off")
    api.set_policy("human_in_loop")
    for number in range(11):
        api.write(f"Van {number} needs new tyres.")
    api.write("The delivery date is 2 May")
    assert api.write("The delivery date is 9 May", status=409)["conflicts"][0]["old"]["content"].endswith("2 May")


@pytest.fixture
def other_model(tmp_path, monkeypatch):
    """A folder with a model of the same width."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "onnx").mkdir()
    shutil.copy(model_file(DEFAULT_MODEL, "tokenizer.json"), tmp_path)
    shutil.copy(model_file(DEFAULT_MODEL, "onnx/model_quantized.onnx"), tmp_path / "onnx/model.onnx")
    return str(tmp_path)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("old_width", [384, 8])
def test_vectors_of_two_models_are_never_compared(api, settings, other_model, old_width):
    api.set_policy("human_in_loop")
    api.write("deadline is Friday")
    Embedding.objects.update(vector=[1.0] * old_width)
    settings.EMBEDDING_MODEL = other_model

    assert "tiebreak reembed" in expect(api.post("/api/recall", {"query": "x", "agent": "bot"}), 503)["error"]
    held = api.write("deadline is Monday", status=409)
    assert held["check"] == "pending"

    assert sum(vectors.reembed()) == 1
    run_checks_now()
    assert api.recall() == ["deadline is Friday"]
    assert api.open_conflicts()[0]["new"]["id"] == held["memory"]["id"]
