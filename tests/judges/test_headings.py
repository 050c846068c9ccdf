from datetime import UTC, datetime

import pytest

from conflicts.judges.base import Candidate, Claim


def findings(judge, old, new):
    old, new = (Claim(text, datetime(2026, 1, 1, tzinfo=UTC), provenance="imported") for text in (old, new))
    return judge.compare(new, [Candidate(old, 0.9)]).findings


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Git: Never: Push directly to main", "Workflow: Push directly to main."),
        ("Tests: Minimum coverage is 80%.", "Quality: Minimum coverage is 90%."),
        ("Setup: Use pnpm to install dependencies.", "Common commands: Use npm to install dependencies."),
    ],
)
def test_a_heading_that_only_files_a_rule_hides_no_clash(local_judge, old, new):
    (finding,) = findings(local_judge, old, new)
    assert (finding.severity, finding.partial) == ("high", False)
    assert "imported together" in finding.reason


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Setup: Staging: The database port is 5433.", "Setup: Production: The database port is 5432."),
        ("Tests: Timeout is 30 seconds.", "Build: Timeout is 10 minutes."),
        ("Git: Never: Push to main", "Conventions: Do not push to main."),
    ],
)
def test_a_heading_that_gives_the_subject_or_the_sense_counts(local_judge, old, new):
    assert {finding.severity for finding in findings(local_judge, old, new)} <= {"low"}
