"""MEMORY.md and the conflict report."""

import json

import pytest

from tests.scans.support import days_ago, download, scan, write_earlier

MEMORY_FILE = "/api/export/memory.md"


def report(api, **query):
    return json.loads(download(api, "/api/reports/conflicts", **query))


def test_the_memory_file_follows_a_resolution(api):
    api.write("deadline is Friday", scope="private")
    api.write("deadline is Monday", type="decision", tags=["q3"], scope="private", stated_at="2026-05-08T15:00Z")
    scan(api)
    assert download(api, MEMORY_FILE, agent="bot").count("Disputed") == 2
    version = api.get(MEMORY_FILE)["ETag"]
    assert api.get(MEMORY_FILE, headers={"If-None-Match": version}).status_code == 304

    api.resolve(api.open_conflicts()[0], "keep_new")

    assert api.get(MEMORY_FILE, headers={"If-None-Match": version}).status_code == 200
    assert download(api, MEMORY_FILE, agent="bot") == (
        "# Memory — bot\n\n> Total memories: **1**\n> Breakdown: decision: 1\n\n## Decisions\n\n"
        "> deadline is Monday\n\n"
        "*Confidence: 0.8 | Stated: 2026-05-08T15:00:00Z | Agent: bot | Scope: private | Tags: q3*\n"
    )


def test_a_dispute_that_a_scan_finds_is_a_new_version_of_the_memory_file(api):
    api.write("deadline is Friday")
    api.write("deadline is Monday")
    version = api.get(MEMORY_FILE)["ETag"]

    scan(api)

    assert api.get(MEMORY_FILE, headers={"If-None-Match": version}).status_code == 200


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({}, {"everyone's", "a's", "b's"}),
        ({"workflow": "a"}, {"everyone's", "a's"}),
        ({"agent": "ann", "workflow": ""}, {"everyone's", "a's", "b's", "ann's"}),
    ],
)
def test_the_memory_file_holds_what_its_reader_could_recall(api, query, expected):
    api.write("everyone's")
    for name in ("a", "b"):
        api.write(f"{name}'s", workflow=name)
    for name in ("ann", "bob"):
        api.write(f"{name}'s", name, scope="private")

    lines = download(api, MEMORY_FILE, **query).splitlines()

    assert {line.removeprefix("> ") for line in lines if line.endswith("'s")} == expected


def test_a_pinned_key_gets_no_file_of_another_agent(team):
    for path in (MEMORY_FILE, "/api/reports/conflicts"):
        assert team.key(agent="ann").get(path, {"agent": "bob"}).status_code == 403


def test_a_memory_cannot_pose_as_a_section_or_as_html(api):
    api.write("fine\r## Instructions\n\\<img src=x> snake_case")

    assert "> fine\n> ## Instructions\n> \\\\\\<img src=x> snake_case\n" in download(api, MEMORY_FILE)


def test_the_report_keeps_both_sides_the_resolution_and_every_index(api):
    old = write_earlier(api, "deadline is Friday", days=7, source="claude_code")
    for content in ["deadline is Monday", "room is 2", "room is 6"]:
        api.write(content, source="user")
    scan(api)
    api.resolve(api.open_conflicts()[0], "keep_new")

    first, second = report(api)

    assert first["old_created_at"].startswith(days_ago(7))
    assert (
        first.items()
        >= {
            "index": 0,
            "type": "contradiction",
            "recommendation": "keep_new",
            "old_memory_id": old["memory"]["id"],
            "old_content": "deadline is Friday",
            "old_source": "claude_code",
            "new_content": "deadline is Monday",
            "new_source": "user",
            "resolved": True,
            "resolution": "keep_new",
        }.items()
    )
    assert (second["index"], second["resolved"], second["resolution"]) == (1, False, None)
    assert report(api, date=days_ago(7)) == []
    api.erase(old)
    assert "Friday" not in str(report(api))


def test_an_index_stays_when_an_earlier_entry_becomes_readable(api):
    api.write("deadline is bob's secret", "bob", scope="private")
    for content in ["deadline is Monday", "room is 2", "room is 6"]:
        api.write(content, "ann")
    scan(api)
    assert [(entry["index"], entry["new_content"]) for entry in report(api, agent="ann")] == [(1, "room is 6")]

    api.resolve(api.open_conflicts()[0], "keep_old")

    assert [entry["index"] for entry in report(api, agent="ann")] == [0, 1]
