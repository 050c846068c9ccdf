"""A support agent and two customers, with the real judge and embedder."""

from datetime import timedelta

import pytest
from django.utils import timezone

from memories.models import Embedding
from memory_project import doctor
from tests.scans.support import scan, summarise, work
from tests.support.database import whole_database
from tests.support.receiver import deliver_due
from tests.support.team import Api, expect
from webhooks.models import Event

ALICE, BOB = "cust-alicia", "cust-roberto"
EMAIL, PHONE = "The customer prefers to be contacted by email.", "The customer prefers to be contacted by phone."
OLD_HOME, NEW_HOME = "The customer lives in Lisbon.", "The customer lives in Rotterdam."
TRACES = ["alicia", "by email", "lisbon", "rotterdam", "platinum", "zendesk", "whereabouts", "voicemail", "peanuts"]


def tables_with(words):
    rows = [(table, row.lower()) for table, row in whole_database()]
    return {word: tables for word in words if (tables := {table for table, row in rows if word in row})}


@pytest.mark.slow
def test_two_customers_a_move_and_an_erasure(team, api, real_judge, receiver, gemini, settings):
    settings.SUMMARY_WRITER = "gemini"
    receiver.respond = lambda handler, request: handler.answer(body=request.body)  # Replies are stored too.
    expect(api.post("/api/webhooks", {"url": receiver.url, "events": Event.values}), 201)
    api.set_policy("human_in_loop")
    support = team.key(agent="support")
    pins = {"name": f"App of {ALICE}", "role": "agent", "agent": "app", "user_id": ALICE}
    her_app = Api(expect(api.post("/api/keys", pins), 201)["key"])
    hers = {"user_id": ALICE, "tags": ["platinum"], "metadata": {"from": "zendesk"}, "source": "voicemail"}
    today = timezone.now()

    # Opposite preferences would be a conflict for one customer, and are none for two.
    support.write(EMAIL, "support", **hers)
    assert support.check(PHONE, "support", user_id=ALICE)["would_be"] == "held"
    support.write(PHONE, "support", user_id=BOB)
    assert (scan(api, all=True)["found"], api.list("conflicts")) == (0, [])
    assert [support.recall(agent="support", user_id=user) for user in (ALICE, BOB, None)] == [[EMAIL], [PHONE], []]

    # She moves house.
    def home(**when):
        return [text for text in support.recall("Where do they live?", "support", **when) if "lives" in text]

    support.write(OLD_HOME, "support", fact_key="whereabouts", **hers)
    assert home(user_id=ALICE) == [OLD_HOME]
    retried = {"data": {"content": NEW_HOME}, "headers": {"Idempotency-Key": f"{ALICE}-move"}}
    (conflict,) = expect(her_app.post("/api/memories", **retried), 409)["conflicts"]
    moved = (today - timedelta(days=30)).isoformat()
    api.resolve(conflict, "keep_both", changed_at=moved, note="She left Lisbon last month.")

    last_year = (today - timedelta(days=365)).isoformat()
    assert (home(user_id=ALICE), home(user_id=ALICE, valid_at=last_year)) == ([NEW_HOME], [OLD_HOME])
    assert home(user_id=BOB) == home(user_id=BOB, valid_at=last_year) == []
    (notice,) = support.list("notices", user_id=ALICE)
    assert (notice["memory"]["content"], notice["replacement"]["content"]) == (OLD_HOME, NEW_HOME)

    # More that comes to quote her.
    her_app.write(EMAIL, "app", status=200)
    api.write("The customer is allergic to peanuts.", "faulty", **hers)
    assert api.roll_back(agent="faulty", user_id=ALICE, note=f"{ALICE} eats peanuts.")["reverted"]
    gemini.say({"summary": "A customer moved to Rotterdam."})
    everyones, _ = summarise(api), summarise(api, user_id=ALICE)
    gemini.say({"summary": "A quiet day."})
    deliver_due()
    her_app.write("The customer no longer visits Lisbon on Sundays.", "app", type="event", valid_to=last_year)
    before = tables_with(TRACES)
    assert before.keys() == set(TRACES)
    assert len(before["alicia"]) >= 8

    assert expect(api.post("/api/memories/erase", {"user_id": ALICE}), 200)["erased"] == 5

    assert tables_with(TRACES) == {}
    assert set(Embedding.objects.values_list("memory__content", flat=True)) == {PHONE}
    receiver.requests.clear()
    work()
    deliver_due()
    assert "memory.deleted" in receiver.events
    assert [word for word in TRACES for sent in receiver.requests if word in sent.body.decode().lower()] == []
    assert tables_with(TRACES) == {}

    expect(her_app.post("/api/memories", **retried), 401)
    assert [support.recall(agent="support", user_id=user) for user in (ALICE, BOB, None)] == [[], [PHONE], []]
    assert PHONE in api.read(f"summaries/{everyones['id']}")["text"]
    assert [found for found in doctor.examine() if found.offenders] == []
