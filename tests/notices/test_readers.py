from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from memories.models import Memory, Reading
from memories.services import decision_log, readings
from memories.services.recall import recall
from notices.models import Notice
from notices.services.retention import RETENTION, forget_old_rows
from tests.support.team import expect


def in_own_connection(work):
    try:
        return work()
    finally:
        connection.close()


def test_a_reader_has_one_row_with_its_first_and_last_recall(team, api):
    path = f"memories/{api.write('door is red')['memory']['id']}/readers"
    for agent in ("twice", "once", "twice"):
        api.recall(agent=agent)
    twice, once = api.list(path)
    assert (twice["agent"], once["agent"]) == ("twice", "once")
    assert twice["first_read_at"] < once["first_read_at"] == once["last_read_at"] < twice["last_read_at"]
    expect(team.key().get(f"/api/{path}"), 403)


def test_a_recall_within_a_scope_reads_only_what_it_returns(team, api):
    api.write("door is red")
    api.write("roof is flat", scope="private")
    [hit] = recall(actor=team.system.as_agent("bot"), query="door is red", scope="private", limit=1)
    assert hit.memory.content == "roof is flat"
    assert Reading.objects.get().memory == hit.memory


def test_looking_into_the_past_or_browsing_makes_no_reader(team, api):
    api.write("door is red")
    assert api.recall(as_of=timezone.now().isoformat()) == ["door is red"]
    assert "door is red" in team.client("viewer").get("/memories", {"q": "door"}).text
    assert not Reading.objects.exists()


def test_a_recall_succeeds_when_its_reader_cannot_be_recorded(api, caplog):
    api.write("door is red")
    with connection.cursor() as cursor:
        cursor.execute("ALTER TABLE memories_reading ADD CHECK (false)")
    assert api.recall() == ["door is red"]
    assert "could not be recorded" in caplog.text


@pytest.mark.django_db(transaction=True)
def test_recalls_wait_for_no_decision_and_do_not_deadlock_with_each_other(team, api, caplog):
    memories = Memory.objects.bulk_create(
        Memory(organisation=team.organisation, agent="bot", content=f"fact {number}") for number in range(100)
    )
    reader = team.system.as_agent("reader")

    def read_often(order):
        with connection.cursor() as cursor:
            cursor.execute("SET lock_timeout = '10s'")
        for _ in range(10):
            readings.record(order, actor=reader)

    with decision_log.locked(team.organisation), ThreadPoolExecutor(2) as pool:
        list(Memory.objects.select_for_update())
        list(pool.map(lambda order: in_own_connection(lambda: read_often(order)), [memories, memories[::-1]]))
    assert Reading.objects.count() == 100
    assert "could not be recorded" not in caplog.text


def test_the_sweep_forgets_old_readings_and_notices_and_keeps_the_rest(api):
    reply = api.write("door is red")
    for agent in ("old", "recent"):
        api.recall(agent=agent)
    api.remove(reply)
    long_ago = timezone.now() - RETENTION - timedelta(minutes=1)
    Reading.objects.update(first_at=long_ago)
    Reading.objects.filter(agent="old").update(last_at=long_ago)
    Notice.objects.filter(agent="old").update(created_at=long_ago)
    forget_old_rows()
    assert {reading.agent for reading in Reading.objects.all()} == {"recent"}
    assert {notice.agent for notice in Notice.objects.all()} == {"recent", "bot"}
