"""How a scan gets through its work: batches, turns, failures, cancelling and resuming."""

import calendar

import pytest
from django.utils import timezone

from conflicts.judges.base import JudgeError
from conflicts.models import Scan
from conflicts.services.effects import events
from conflicts.services.scans import worker
from memories.models import Action, Memory
from memories.services import decision_log, vectors
from tests.scans.support import open_pairs, scan, start, work
from tests.support.team import expect


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(worker, "BATCH", 2)
    monkeypatch.setattr(worker, "TURN_SECONDS", 600)


@pytest.fixture
def announced(monkeypatch):
    counts = []
    monkeypatch.setattr(events, "scan_finished", lambda organisation, *, scan_id, opened: counts.append(opened))
    return counts


def write_clashes(api, *subjects, **fields):
    return [api.write(f"{subject} is {value}", **fields) for subject in subjects for value in ("red", "blue")]


def now_of(api, started):
    return api.read(f"scans/{started['id']}")


def let_time_pass():
    Scan.objects.update(due_at=timezone.now())


def test_every_memory_of_a_day_that_spans_many_batches_is_scanned_though_all_arrived_at_once(
    team, api, judge, monkeypatch
):
    monkeypatch.setattr(worker, "BATCH", 7)
    texts = [f"the {month} meeting is {room}" for month in calendar.month_name[1:] for room in ("here", "there")]
    memories = [Memory(organisation=team.organisation, agent="bot", content=text) for text in texts]
    decision_log.apply(actor=team.system, action=Action.IMPORT, states={memory: memory.state for memory in memories})
    vectors.store(dict(zip(memories, vectors.embed_each(texts), strict=True)))

    result = scan(api)

    assert sorted(new for new, _ in judge.calls) == sorted(texts)
    assert (result["progress"]["done"], result["found"]) == (24, 12)


def test_scans_take_turns_and_report_progress(api, outsiders, small_batches):
    write_clashes(api, "door", "roof")
    write_clashes(outsiders.api, "door", "roof")
    ours, theirs = start(api), start(outsiders.api)
    assert ours["status"] == "queued"

    worker.run_due_scans()
    worker.run_due_scans()

    for halfway in (now_of(api, ours), now_of(outsiders.api, theirs)):
        assert (halfway["status"], halfway["progress"]["done"], halfway["progress"]["total"]) == ("running", 2, 4)
        assert halfway["progress"]["seconds_left"] is not None


def test_a_worker_runs_one_turn_at_a_time(api, judge):
    write_clashes(api, "door")
    start(api)
    second = start(api, all=True)
    judge.while_judging = lambda new, candidates: worker.run_due_scans()

    worker.run_due_scans()

    assert now_of(api, second)["status"] == "queued"


def test_asking_for_a_scan_that_is_under_way_extends_it(api, small_batches):
    write_clashes(api, "door", "roof")
    first = start(api)
    worker.run_due_scans()
    write_clashes(api, "gate")

    again = scan(api)

    assert (again["id"], again["progress"]["done"], again["found"]) == (first["id"], 6, 3)


def test_a_cancelled_scan_resumes_where_it_stopped_and_announces_each_conflict_once(
    api, judge, small_batches, announced
):
    write_clashes(api, "door", "roof", "gate")
    started = start(api)
    worker.run_due_scans()
    expect(api.post(f"/api/scans/{started['id']}/resume"), 409)
    expect(api.post(f"/api/scans/{started['id']}/cancel"), 200)
    work()
    assert (now_of(api, started)["status"], len(open_pairs(api))) == ("cancelled", 1)

    expect(api.post(f"/api/scans/{started['id']}/resume"), 202)
    work()

    assert (now_of(api, started)["status"], len(judge.calls), announced) == ("done", 6, [1, 2])
    expect(api.post(f"/api/scans/{started['id']}/cancel"), 409)


def test_a_cancellation_during_a_turn_stands(api, judge):
    write_clashes(api, "door")
    started = start(api)
    judge.while_judging = lambda new, candidates: api.post(f"/api/scans/{started['id']}/cancel")

    work()

    assert now_of(api, started)["status"] == "cancelled"


@pytest.mark.parametrize("side", [0, 1])
def test_a_memory_that_is_erased_while_it_is_judged_opens_no_conflict(api, judge, side):
    replies = write_clashes(api, "door")
    judge.while_judging = lambda new, candidates: candidates and api.erase(replies[side])

    assert scan(api)["status"] == "done"
    assert api.list("conflicts") == []


def test_the_turn_of_a_killed_worker_is_taken_again(api, judge):
    write_clashes(api, "door")
    started = start(api)
    judge.failure = SystemExit()
    with pytest.raises(SystemExit):
        worker.run_due_scans()
    judge.reset()
    work()
    assert now_of(api, started)["status"] == "running"

    let_time_pass()
    work()

    assert (now_of(api, started)["status"], len(open_pairs(api))) == ("done", 1)


def test_a_scan_that_keeps_killing_its_worker_fails(api, judge):
    write_clashes(api, "door")
    started = start(api)
    judge.failure = SystemExit()
    for _ in range(worker.MAX_ATTEMPTS):
        with pytest.raises(SystemExit):
            worker.run_due_scans()
        let_time_pass()

    work()

    failed = now_of(api, started)
    assert (failed["status"], failed["error"]) == ("failed", worker.WORKER_FAILED)


def test_a_failing_judge_fails_the_scan_and_resuming_misses_nothing(api, judge, monkeypatch):
    monkeypatch.setattr(worker, "MAX_UNJUDGED", 2)
    write_clashes(api, "door", "roof", "gate")
    judge.failure = JudgeError("Down.")

    waiting = scan(api)
    assert (waiting["status"], waiting["error"]) == ("running", worker.JUDGE_FAILED)
    for _ in range(worker.MAX_ATTEMPTS):
        let_time_pass()
        work()
    assert now_of(api, waiting)["status"] == "failed"

    judge.reset()
    expect(api.post(f"/api/scans/{waiting['id']}/resume"), 202)
    work()
    resumed = now_of(api, waiting)
    assert (resumed["status"], resumed["error"], resumed["found"], resumed["progress"]["done"]) == ("done", None, 3, 6)


def test_one_memory_that_the_judge_chokes_on_holds_up_no_other(api, judge, small_batches):
    write_clashes(api, "door", "roof")

    def choke(new, candidates):
        if new.content == "door is blue":
            raise JudgeError("Blocked.")

    judge.while_judging = choke
    result = scan(api)

    assert open_pairs(api) == [("roof is red", "roof is blue")]
    assert (result["status"], result["progress"]["done"], result["progress"]["total"]) == ("running", 3, 4)


def test_scans_are_listed_by_status(api):
    done, queued = scan(api), start(api)
    for wanted in (done, queued):
        assert [found["id"] for found in api.list("scans", status=wanted["status"])] == [wanted["id"]]
    expect(api.get("/api/scans", {"status": "asleep"}), 400)
