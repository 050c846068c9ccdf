"""An acknowledged write stays, a decision commits whole or not at all, and only erasure destroys text."""

import pytest
from django.db import IntegrityError, transaction
from django.utils import timezone

from conflicts.models import Conflict, Ruling
from conflicts.services.detection import writing
from conflicts.services.review import resolution
from memories.models import Change, Decision, Memory
from tests.support.database import nothing_changes, whole_database
from tests.support.team import expect
from webhooks.models import Event


@pytest.fixture(autouse=True)
def subscribed(api, receiver):
    expect(api.post("/api/webhooks", {"url": receiver.url, "events": [*Event.values]}), 201)


def test_erasure_reaches_every_row_and_leaves_a_log_without_text(api):
    api.set_policy("human_in_loop")
    secret = api.write("password is Swordfish", tags=["Swordfish"], source="Swordfish")
    api.recall()
    before = timezone.now()
    held = api.write("password is Marlin", "other", status=409)
    decision = api.resolve(held["conflicts"][0], "keep_new", note="Swordfish leaked.")
    assert "Swordfish" in str(whole_database())

    erased = api.erase(secret)

    assert "Swordfish" not in str(whole_database())
    assert (erased["status"], erased["content"]) == ("erased", "")
    assert api.recall(as_of=before.isoformat()) == []
    history = api.read(f"memories/{held['memory']['id']}/history")
    assert [entry["action"] for entry in history["decisions"]] == ["write", "write", "keep_new", "erase"]
    with nothing_changes():
        assert "erased" in api.undo(decision, status=409)["error"]
        api.undo(erased, status=409)
        api.restore(secret, status=409)


def test_erasing_what_a_held_write_waits_on_closes_the_conflict(api):
    friday, _, conflict = api.clash()
    api.erase(friday)
    assert api.read(f"conflicts/{conflict['id']}")["status"] == "obsolete"


def fail(*arguments, **options):
    raise RuntimeError("the disk is full")


@pytest.mark.parametrize("step", ["apply_effects", "vectors.store"])
def test_a_decision_that_fails_midway_leaves_no_trace(api, monkeypatch, step):
    _, _, conflict = api.clash()
    before = whole_database()
    monkeypatch.setattr(f"{resolution.__name__}.{step}", fail)
    with pytest.raises(RuntimeError):
        api.resolve(conflict, "manual", manual_content="deadline is Sunday")
    assert whole_database() == before


def test_a_write_that_fails_at_its_last_step_leaves_no_trace(api, monkeypatch):
    api.set_policy("timestamp_wins")
    api.write("deadline is Friday")
    before = whole_database()
    monkeypatch.setattr(writing, "WriteResult", fail)
    with pytest.raises(RuntimeError):
        api.write("deadline is Monday")
    assert whole_database() == before


def swapped(conflict):
    return Conflict.objects.create(
        organisation=conflict.organisation, number=99, old=conflict.new, new=conflict.old, severity="low", probability=0
    )


FORBIDDEN = {
    "editing a text": lambda: Memory.objects.update(content="changed"),
    "emptying a text without erasing it": lambda: Memory.objects.update(content=""),
    "superseded by nothing": lambda: Memory.objects.update(status="superseded", superseded_by=None),
    "active with a successor": lambda: Memory.objects.update(status="active"),
    "rewriting a decision": lambda: Decision.objects.update(actor_name="someone else"),
    "deleting a change": lambda: Change.objects.all().delete(),
    "rewriting a ruling": lambda: Ruling.objects.update(choice="keep_old"),
    "a second row for a pair": lambda: swapped(Conflict.objects.get()),
    "resolved without a ruling": lambda: Conflict.objects.update(ruling=None),
    "a high duplicate": lambda: Conflict.objects.update(kind="duplicate"),
}


@pytest.mark.parametrize("attempt", FORBIDDEN.values(), ids=FORBIDDEN)
def test_the_database_itself_refuses(api, attempt):
    api.resolve(api.clash()[2], "keep_new")
    with pytest.raises(IntegrityError), transaction.atomic():
        attempt()
