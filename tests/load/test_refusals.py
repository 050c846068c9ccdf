"""What callers get when the judge is busy, or a batch takes too long."""

import pytest
from django.db import OperationalError

from common import admission, lanes
from conflicts.services.detection.writing import write_memory
from memories.api import writes
from tests.support.routes import with_session
from tests.support.team import expect


@pytest.fixture
def busy(team, settings, monkeypatch):
    """The team's only turn at the judge, to be taken."""
    settings.CHECKS_AT_ONCE = 1
    monkeypatch.setattr(admission, "MAX_WAIT_SECONDS", 0)
    team.api.set_policy("timestamp_wins")
    return lanes.checks().turn_for(team.organisation.pk)


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/api/memories", {"content": "room is 2", "agent": "bot"}),
        ("/api/check", {"content": "room is 2", "agent": "bot"}),
        ("/v1/memory/write", {"content": "room is 2", "agentId": "bot"}),
    ],
)
def test_a_check_that_cannot_start_is_refused_and_stores_nothing(api, busy, path, body):
    with busy:
        response = api.post(path, body, headers={"Idempotency-Key": "k"})
    assert ("Send it again" in expect(response, 503)["error"], response["Retry-After"]) == (True, "2")
    assert api.list("memories") == []
    expect(api.post(path, body, headers={"Idempotency-Key": "k"}), 200, 201)


def test_a_refusal_is_a_warning_that_names_the_lane_and_the_organisation(team, api, busy, caplog):
    with busy:
        expect(api.post("/api/memories", {"content": "room is 2", "agent": "bot"}), 503)
    assert {record.levelname for record in caplog.records} == {"WARNING"}
    assert f"{team.organisation.pk} got no turn in the lane for checks" in caplog.text


def test_everything_else_goes_on_meanwhile(team, api, outsiders, busy):
    retried = {"data": {"content": "room is 2", "agent": "bot"}, "headers": {"Idempotency-Key": "k"}}
    api.post("/api/memories", **retried)
    api.set_policy("flag_for_review", workflow="later")
    outsiders.api.set_policy("timestamp_wins")
    with busy:
        assert api.recall() == ["room is 2"]
        assert expect(api.post("/api/memories", **retried), 201)["check"] == "done"
        assert api.write("sky is blue", workflow="later")["check"] == "pending"
        assert outsiders.api.write("room is 6")["check"] == "done"
        assert team.client("reviewer").get("/conflicts").status_code == 200


def test_a_recall_that_cannot_start_is_refused(team, api, monkeypatch):
    monkeypatch.setattr(lanes.SEARCHES.places, "size", 2)
    with lanes.SEARCHES.turn_for(team.organisation.pk):
        assert api.post("/api/recall", {"query": "room", "agent": "bot"})["Retry-After"] == "2"


def test_a_batch_that_runs_out_of_time_says_what_to_send_again_and_a_retry_goes_on(api, settings):
    settings.BATCH_SECONDS = 0
    batch = {"memories": [{"content": f"crate {number} is full", "agent": "bot"} for number in range(3)]}
    reply = expect(api.post("/api/memories/batch", batch, headers={"Idempotency-Key": "k"}), 200)
    assert ([item["status"] for item in reply["results"]], reply["send_again"]) == ([201, 503, 503], [1, 2])
    assert api.recall() == ["crate 0 is full"]

    settings.BATCH_SECONDS = 600
    reply = expect(api.post("/api/memories/batch", batch, headers={"Idempotency-Key": "k"}), 200)
    assert ([item["status"] for item in reply["results"]], reply["send_again"]) == ([201] * 3, [])
    assert len(api.list("memories")) == 3


def test_no_item_of_a_batch_overtakes_one_that_was_refused(api, busy):
    api.set_policy("ignore", workflow="free")
    items = [{"content": f"room is {n}", "agent": "bot", "workflow": w} for n, w in enumerate(["free", "", "free"])]
    with busy:
        reply = expect(api.post("/api/memories/batch", {"memories": items}), 200)
    assert (reply["send_again"], api.recall()) == ([1, 2], ["room is 0"])


def test_the_other_formats_batches_have_the_same_limit(team, api, settings):
    settings.BATCH_SECONDS = 0
    writes = [{"content": f"crate {number} is full", "agentId": "bot"} for number in range(2)]
    first, second = expect(api.post("/v1/memory/batch/write", {"writes": writes}), 200)["results"]
    assert ("error" in first, "Send it again" in second["error"]) == (False, True)

    memories = [{"content": f"van {number} is out"} for number in range(2)]
    reply = with_session(team.key("admin"), "clerk").post("/api/v2/agents/clerk/batch-remember", {"memories": memories})
    assert [item["status"] for item in expect(reply, 200)["results"]] == ["queued", "failed"]
    assert len(api.list("memories")) == 2


def test_a_batch_that_loses_the_database_still_says_what_was_stored(api, monkeypatch):
    def unless_it_is_the_second(**fields):
        if fields["content"] == "crate 1 is full":
            raise OperationalError
        return write_memory(**fields)

    monkeypatch.setattr(writes, "write_memory", unless_it_is_the_second)
    batch = {"memories": [{"content": f"crate {number} is full", "agent": "bot"} for number in range(3)]}
    assert expect(api.post("/api/memories/batch", batch), 200)["send_again"] == [1, 2]


def test_a_download_keeps_its_turn_until_it_ends(team, api, outsiders, monkeypatch):
    monkeypatch.setattr(admission, "MAX_WAIT_SECONDS", 0)
    unread = [api.get("/api/export/all") for _ in range(lanes.DOWNLOADS.at_once)]
    assert api.get("/api/export/all")["Retry-After"] == "2"
    assert outsiders.api.get("/api/export/all").getvalue()
    assert all(response.getvalue() for response in unread)
    assert api.get("/api/export/all").getvalue()
