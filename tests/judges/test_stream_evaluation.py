import json

import pytest
from typer.testing import CliRunner

from conflicts.judges.base import Finding, Kind, Recommendation, Severity, Verdict
from memory_project.cli import app


class FirstWordJudge:
    """Memories with the same first word clash: partly if the old one has a semicolon, doubtfully after a "?"."""

    label = "First word"

    def prepare(self):
        pass

    def compare(self, new, candidates):
        severity = Severity.MEDIUM if new.content.endswith("?") else Severity.HIGH
        findings = [
            Finding(n, Kind.UPDATE, severity, 0.9, "", "", Recommendation.KEEP_NEW, "", partial=";" in old.content)
            for n, old in enumerate(candidate.claim for candidate in candidates)
            if old.content.split()[0] == new.content.split()[0]
        ]
        return Verdict(findings, "first word", "1")


@pytest.fixture
def evaluate(tmp_path):
    def run(rows, *options):
        (path := tmp_path / "stream.jsonl").write_text("\n".join(map(json.dumps, rows)))
        return CliRunner().invoke(app, ["evaluate", str(path), "--judge", f"{__name__}.FirstWordJudge", *options])

    return run


def write(text, *rivals, **fields):
    return {"text": text, "conflicts_with": rivals, **fields}


@pytest.mark.parametrize(
    ("rows", "figures"),
    [
        (
            [write("Rent 900"), write("Rent 950", 0), write("Rent 990", 0, 1)],
            {"planted": 2, "found_high": 2, "found_whole": 2},
        ),
        ([write("Lunch soup"), write("Lunch rice")], {"false_high": 1, "wrongly_retired": 1}),
        ([write("Lunch soup"), write("Lunch rice?")], {"false_medium": 1}),
        ([write("Rent 900"), write("Now 950", 0)], {"planted": 1}),
        ([write("Lunch soup", stream="Bo"), write("Lunch rice", stream="Al")], {}),
        (
            [write("Lunch soup", type="event"), write("Lunch rice", type="event", stated_at="2026-03-02")],
            {"false_high": 1},
        ),
        (
            [write("Rent 950", stated_at="2026-03-02T10:00+01:00"), write("Rent 900", 0, stated_at="2025-03-02")],
            {"planted": 1, "found_high": 1, "found_whole": 1},
        ),
        (
            [write("Rent 900; no pets"), write("Rent 950", partly_conflicts_with=[0])],
            {"planted": 1, "found_high": 1, "planted_partial": 1, "found_partial": 1},
        ),
        (
            [write("Rent 900, no pets"), write("Rent 950", partly_conflicts_with=[0])],
            {"planted": 1, "found_high": 1, "planted_partial": 1, "wrongly_retired": 1, "retired_while_partly_true": 1},
        ),
    ],
)
def test_a_stream_is_replayed_under_timestamp_wins(evaluate, rows, figures):
    report = json.loads(evaluate(rows, "--json").stdout)
    counted = {name: count for name, count in report.items() if count and not name.endswith("milliseconds")}
    assert counted == {"judge": "First word", "writes": len(rows), **figures}


def test_the_table_gives_wrong_retirements_per_100_writes(evaluate):
    assert "1, or 50.00 per 100 writes" in evaluate([write("Lunch soup"), write("Lunch rice")]).stdout


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (
            {"text": "Rent 950", "conflict_with": [0]},
            "`conflict_with` is no key of a write. Did you mean `conflicts_with`?",
        ),
        (write("Rent 950", 1), "`conflicts_with` must list earlier writes"),
        (write("Rent 950", partly_conflicts_with=0), "`partly_conflicts_with` must list"),
        (write("Rent 950", type="gossip"), "`type` must be one of"),
        (write("Rent 950", stated_at="Monday"), "`stated_at` must be a day"),
        ({"old": "a", "new": "b", "label": "conflict"}, "`text` must be text"),
    ],
)
def test_a_bad_write_is_named(evaluate, row, message):
    result = evaluate([write("Rent 900"), row])
    assert result.exit_code == 1
    assert f"line 2: {message}" in result.stderr
