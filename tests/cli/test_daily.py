import json
import re
from pathlib import Path

from memory_project.cli import daily
from tests.support.team import expect


def test_the_five_steps_of_the_memanto_article(tiebreak, worker, real_judge, home):
    tiebreak(
        'remember "The project uses PostgreSQL 16 for all persistent data" '
        "--type fact --confidence 0.9 --source claude_code --provenance explicit_statement"
    )
    tiebreak(
        'remember "We migrated the primary database to MongoDB Atlas last week" '
        "--type fact --confidence 0.95 --source user --provenance explicit_statement"
    )

    output = tiebreak("daily-summary")
    assert "! 1 conflict(s) detected. Run 'tiebreak conflicts' to resolve interactively." in output
    report = Path(re.search("Conflict report: (.+)", output)[1])
    assert [entry["resolved"] for entry in json.loads(report.read_text())] == [False]

    output = tiebreak("conflicts", typing="2\n")
    for expected in ("PostgreSQL 16", "MongoDB", "source claude_code", "source user", "Recommended: Keep B (new)"):
        assert expected in output

    output = tiebreak('recall "what database do we use"')
    assert ("MongoDB" in output, "PostgreSQL" in output) == (True, False)
    assert [entry["resolution"] for entry in json.loads(report.read_text())] == ["keep_new"]
    [memory_file] = home.glob("files/*/MEMORY.md")
    assert ("MongoDB" in memory_file.read_text(), "PostgreSQL" in memory_file.read_text()) == (True, False)


def test_scans_and_summaries_cover_what_they_are_asked_to(tiebreak, worker, api, home):
    agent = "../../ada"
    api.write("room is 2", agent)
    api.write("room is \x1b[2J[/]", agent)
    api.write("time is noon")

    assert "Scanned 0 memories of 2026-05-08 and found 0 new conflicts" in tiebreak("scan --date 2026-05-08")
    assert "either a date or all" in tiebreak("scan --all --date 2026-05-08", code=2)
    assert "Scanned 3 memories and found 1 new conflict." in tiebreak("scan --all")
    assert tiebreak.json("scan")["found"] == 0

    assert "No conflicts detected" in tiebreak("daily-summary --agent bot")
    assert "\x1b" not in tiebreak("daily-summary")
    summary = tiebreak.json("daily-summary --output today.md --agent", agent)
    assert (summary["conflict_count"], Path("today.md").read_text()) == (1, summary["text"])
    assert Path(summary["report_path"]).resolve() in home.glob("files/*/conflicts/ada~*_conflicts.json")


def test_waiting_ends_when_the_scan_is_cancelled_or_the_user_is_bored(tiebreak, api, monkeypatch):
    api.write("room is 2")
    scan = tiebreak.json("scan --no-wait")
    assert scan["status"] == "queued"

    def interrupt():
        raise KeyboardInterrupt

    monkeypatch.setattr(daily, "sleep", lambda _: interrupt())
    assert scan["url"] in tiebreak("scan", code=130)

    monkeypatch.setattr(daily, "sleep", lambda _: expect(api.post(f"/api/scans/{scan['id']}/cancel"), 200))
    assert "cancelled" in tiebreak("scan", code=1)


def test_the_schedule_is_enabled_shown_and_disabled(tiebreak, api):
    assert "disabled" in tiebreak("schedule status")
    assert "Next run" in tiebreak("schedule enable")
    assert "time_zone" in tiebreak("schedule enable --time-zone Mars/Olympus", code=2)

    tiebreak("schedule enable --time 06:30 --time-zone Europe/Berlin")
    assert "enabled, at 06:30 Europe/Berlin" in tiebreak("schedule status")

    assert "disabled" in tiebreak("schedule disable")
    assert api.read("schedule").items() >= {("enabled", False), ("time", "06:30"), ("next_run_at", None)}
