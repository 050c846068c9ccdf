from datetime import UTC, datetime, time

import pytest
from django.utils import timezone

from conflicts.models import Schedule
from conflicts.services.summaries.schedules import run_due_schedules
from tests.scans.support import open_pairs, work
from tests.support.database import nothing_changes
from tests.support.team import expect


@pytest.fixture
def set_clock(monkeypatch):
    def set_to(moment):
        monkeypatch.setattr(timezone, "now", lambda: datetime.fromisoformat(moment).astimezone(UTC))

    return set_to


@pytest.fixture
def beat(set_clock):
    def run_at(moment):
        set_clock(moment)
        run_due_schedules()
        work()

    return run_at


def put(api, status=200, **fields):
    return expect(api.put("/api/schedule", fields), status)


def test_the_schedule_is_off_until_enabled_and_keeps_what_a_change_leaves_out(api, set_clock):
    set_clock("2099-01-10T12:00Z")
    off = {"enabled": False, "time": "23:55", "time_zone": "UTC", "next_run_at": None, "last_run_at": None}
    assert api.read("schedule") == off

    put(api, time="06:30", time_zone="Asia/Tokyo")
    assert put(api, enabled=True)["next_run_at"] == "2099-01-10T21:30:00Z"
    assert put(api, enabled=False) == off | {"time": "06:30", "time_zone": "Asia/Tokyo"}


@pytest.mark.parametrize("fields", [{"time": "25:00"}, {"time_zone": "Mars/Base"}, {"time_zone": "../x"}, {"time": 5}])
def test_a_bad_time_or_zone_is_refused(api, fields):
    assert put(api, 400, **fields)["fields"].keys() == fields.keys()


def test_only_an_admin_changes_the_schedule_and_that_is_logged(team, api):
    reviewer = team.key("reviewer")
    with nothing_changes():
        put(reviewer, 403, enabled=True)
    put(api, enabled=True)

    assert team.organisation.admin_events.get(action="schedule.set").summary.endswith("every day at 23:55 (UTC).")


def test_an_evening_write_west_of_greenwich_is_covered_by_the_next_run_and_by_no_later_one(api, judge, set_clock, beat):
    set_clock("2099-01-10T09:00-06:00")
    put(api, enabled=True, time_zone="America/Chicago")
    api.write("deadline is Friday")
    set_clock("2099-01-10T19:00-06:00")
    api.write("deadline is Monday")

    beat("2099-01-10T23:54-06:00")
    assert open_pairs(api) == []
    beat("2099-01-10T23:55-06:00")
    assert open_pairs(api) == [("deadline is Friday", "deadline is Monday")]

    set_clock("2099-01-11T10:00-06:00")
    api.write("room is 2")
    beat("2099-01-11T23:55-06:00")
    assert sorted(new for new, _ in judge.calls) == ["deadline is Friday", "deadline is Monday", "room is 2"]


def test_days_missed_while_down_are_caught_up_once(api, set_clock, beat):
    set_clock("2099-01-10T09:00Z")
    put(api, enabled=True)
    api.write("deadline is Friday")
    set_clock("2099-01-11T09:00Z")
    api.write("deadline is Monday")

    beat("2099-01-13T08:00Z")
    beat("2099-01-13T08:01Z")

    days = [(summary["date"], summary["status"]) for summary in api.list("summaries")]
    assert days == [(f"2099-01-{day}", "done") for day in (13, 12, 11, 10)]
    assert (len(api.list("scans")), len(open_pairs(api))) == (4, 1)
    schedule = api.read("schedule")
    assert (schedule["last_run_at"], schedule["next_run_at"]) == ("2099-01-13T08:00:00Z", "2099-01-13T23:55:00Z")


def test_days_on_which_it_was_off_are_not_caught_up(api, set_clock, beat):
    set_clock("2099-01-10T09:00Z")
    put(api, enabled=True)
    put(api, enabled=False)
    beat("2099-01-20T09:00Z")
    put(api, enabled=True)

    beat("2099-01-20T23:56Z")

    assert [summary["date"] for summary in api.list("summaries")] == ["2099-01-20"]


@pytest.mark.parametrize(
    ("after", "expected"),
    [("2026-03-29T00:00Z", "2026-03-29T01:30Z"), ("2026-10-25T00:30Z", "2026-10-26T01:30Z")],
    ids=["skipped hour", "repeated hour"],
)
def test_a_change_of_the_clocks_neither_skips_nor_repeats_a_run(after, expected):
    schedule = Schedule(time=time(2, 30), time_zone="Europe/Berlin")

    assert schedule.first_run_after(datetime.fromisoformat(after)) == datetime.fromisoformat(expected)
