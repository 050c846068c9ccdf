import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.scans.support import days_ago, download, scan, start, summarise, work
from tests.support.database import nothing_changes


def test_a_reviewer_starts_cancels_and_resumes_a_scan_and_sees_what_it_found(team, api):
    api.write("deadline is <b>Friday")
    api.write("deadline is Monday")
    client = team.client("reviewer")

    url = client.post("/scans", {"date": days_ago(3), "all": ""}).url
    assert "data-poll" in client.get(url).text
    assert "Resume" in client.post(f"{url}/cancel", follow=True).text
    client.post(f"{url}/resume")
    work()

    page = client.get(url).text
    assert "2 of 2 memories scanned" in page
    assert api.open_conflicts()[0]["id"] in page
    assert "data-poll" not in page
    assert "<b>" not in page
    assert "1 new conflict" in client.get("/scans").text


def test_a_day_that_has_not_begun_is_refused_on_the_form(team):
    assert "This day has not begun" in team.client("reviewer").post("/summaries", {"date": days_ago(-2)}).text


def test_a_summary_is_asked_for_read_and_downloaded(team, api):
    api.write("deadline is Friday")
    api.write("deadline is Monday")
    client = team.client("reviewer")

    url = client.post("/summaries", {"date": days_ago(0)}).url
    assert "waiting for the worker" in client.get(url).text
    work()

    assert "deadline is Monday" in client.get(url).text
    assert url in client.get("/summaries").text
    assert "deadline is Monday" in download(client, "/summaries/report.json", date=days_ago(0))
    assert "deadline is Monday" in download(client, "/summaries/memory.md")


def test_an_admin_sets_the_schedule(team, api):
    client = team.client("admin")
    assert 'value="23:55"' in client.get("/summaries/schedule").text

    fields = {"enabled": "on", "time": "06:00", "time_zone": "Europe/Berlin"}
    assert "every day at 06:00 (Europe/Berlin)" in client.post("/summaries/schedule", fields, follow=True).text
    client.post("/summaries/schedule", {"time": "06:00", "time_zone": "Europe/Berlin"})
    assert not api.read("schedule")["enabled"]


def test_a_viewer_changes_nothing(team, api):
    started = start(api)
    client = team.client("viewer")

    with nothing_changes():
        for path in ["/scans", "/summaries", "/summaries/schedule", f"/scans/{started['id']}/cancel"]:
            assert client.post(path).status_code == 403


@pytest.mark.parametrize("page", ["/scans", "/scans/{scan[id]}", "/summaries", "/summaries/{id}"])
def test_queries_do_not_grow_with_rows(team, api, page):
    client = team.client("viewer")
    counts = []
    for number, subject in enumerate(["door", "roof"]):
        old = api.write(f"{subject} is red")
        api.write(f"{subject} is blue", supersedes=old["memory"]["id"])
        api.write(f"{subject} is green")
        scan(api)
        summarise(api, date=days_ago(number + 1))
        url = page.format(**summarise(api))
        with CaptureQueriesContext(connection) as queries:
            assert client.get(url).status_code == 200
        counts.append(len(queries))

    assert counts[0] == counts[1]
