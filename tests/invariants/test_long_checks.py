"""A check goes on for as many rivals, and as long, as it takes."""

import threading
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from common import leases
from conflicts.models import PendingCheck
from conflicts.services.detection import comparison
from conflicts.tasks import run_due_checks
from tests.support.stack import eventually
from tests.support.team import run_checks_now


def test_it_goes_on_while_its_last_candidates_clash(api):
    for number in range(15):
        api.write(f"room is {number}")
    api.set_policy("timestamp_wins")
    reply = api.write("room is 99")
    assert (reply["check"], len(reply["superseded"]), api.recall()) == ("done", 15, ["room is 99"])


def test_it_stops_where_they_no_longer_do(api, judge):
    api.write("room is 2")
    for number in range(12):
        api.write(f"Parcel {number} left the depot.")
    api.set_policy("timestamp_wins")
    api.write("room is 99")
    assert [len(candidates) for _, candidates in judge.calls] == [10]


@pytest.mark.parametrize(("policy", "status"), [("timestamp_wins", 201), ("human_in_loop", 409)])
def test_a_worker_goes_on_past_the_limit_of_one_check(api, monkeypatch, policy, status):
    monkeypatch.setattr(comparison, "MAX_CANDIDATES", 10)
    for number in range(23):
        api.write(f"room is {number}")
    api.set_policy(policy)
    assert api.check("room is 99")["check"] == "pending"
    reply = api.write("room is 99", status=status)
    assert (reply["check"], len(reply["conflicts"])) == ("pending", 10)

    run_checks_now()
    run_checks_now()

    assert (api.memory(reply)["check"], len(api.list("conflicts"))) == ("done", 23)
    assert len(api.recall()) == (1 if policy == "timestamp_wins" else 23)


def test_a_check_that_outlasts_its_lease_keeps_it_and_finishes(api, judge, transactional_db, monkeypatch):
    api.write("room is 2")
    api.set_policy("flag_for_review")
    reply = api.write("room is 6")
    monkeypatch.setattr(leases, "RENEWALS_PER_DURATION", 1000)

    def other_worker():
        run_due_checks()
        connection.close()

    def outlast(new, candidates):
        PendingCheck.objects.update(due_at=timezone.now() - timedelta(seconds=1))
        eventually(lambda: PendingCheck.objects.get().due_at > timezone.now(), seconds=20)
        worker = threading.Thread(target=other_worker)
        worker.start()
        worker.join()

    judge.while_judging = outlast
    run_due_checks()

    assert (api.memory(reply)["check"], len(judge.calls), len(api.open_conflicts())) == ("done", 1, 1)
