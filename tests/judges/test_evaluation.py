import json

import django
import pytest
from typer.testing import CliRunner

from conflicts.judges.base import Finding, Kind, Recommendation, Severity, UnsupportedLanguage, Verdict
from memory_project.cli import app
from memory_project.setting_checks import check_sign_on


class EchoJudge:
    """Answers what the last word of the new memory says, provided that the two memories are similar."""

    label = "Echo"

    def prepare(self):
        pass

    def compare(self, new, candidates):
        answer = new.content.split()[-1]
        if answer == "unsupported":
            raise UnsupportedLanguage
        findings = []
        if answer in Severity.values and candidates[0].similarity > 0.5:
            findings.append(Finding(0, Kind.UPDATE, Severity(answer), 0.9, "", "", Recommendation.KEEP_NEW, ""))
        return Verdict(findings, "echo", "1", degraded=answer == "degraded")


def pair(answer, label, kind="dates", old="The lease ends in June."):
    return json.dumps({"old": old, "new": f"The lease ends in July. {answer}", "label": label, "kind": kind})


PAIRS = [
    pair("high", "conflict"),
    pair("medium", "conflict"),
    pair("high", "conflict", old="Otters hold hands."),
    pair("unsupported", "conflict"),
    pair("high", "compatible", "[bold]neighbours"),
    pair("low", "duplicate", "[bold]neighbours"),
]


@pytest.fixture
def evaluate(tmp_path):
    def run(lines, *options):
        path = tmp_path / "pairs.jsonl"
        path.write_bytes(b"\n".join(line if isinstance(line, bytes) else line.encode() for line in lines))
        return CliRunner().invoke(app, ["evaluate", str(path), "--judge", f"{__name__}.EchoJudge", *options])

    return run


def test_figures_are_given_for_high_and_with_medium(evaluate):
    report = json.loads(evaluate(PAIRS, "--json").stdout)
    assert report["overall"]["high"] == pytest.approx(
        {"found": 1, "missed": 3, "false_alarms": 1, "precision": 1 / 2, "recall": 1 / 4, "f1": 1 / 3}
    )
    assert report["overall"]["high_or_medium"]["recall"] == 1 / 2
    assert report["by_kind"]["dates"]["high"]["precision"] == 1
    assert report["by_kind"]["[bold]neighbours"]["high"]["recall"] is None
    assert report["unsupported"] == 1


def test_the_table_has_a_row_for_each_kind(evaluate):
    rows = [line.split() for line in evaluate(PAIRS).stdout.splitlines()]
    assert ["dates", "4", "1.000", "0.250", "0.400", "0", "1.000", "0.500", "0.667", "0"] in rows
    assert ["[bold]neighbours", "2", "0.000", "-", "0.000", "1", "0.000", "-", "0.000", "1"] in rows


def test_a_kind_can_be_left_out(evaluate):
    report = json.loads(evaluate(PAIRS, "--json", "--leave-out", "[bold]neighbours").stdout)
    assert list(report["by_kind"]) == ["dates"]
    assert report["overall"]["pairs"] == 4


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{old", "not valid JSON"),
        ("[1]", "expected an object"),
        ('{"old": "a", "label": "conflict"}', "`new` must be text"),
        ('{"old": 5, "new": "b", "label": "conflict"}', "`old` must be text"),
        ('{"old": "a", "new": "b", "label": "yes"}', "`label` must be one of"),
        ('{"old": "\\ud800", "new": "b", "label": "conflict"}', "not valid UTF-8"),
        (b"\xff\xfe", "not valid UTF-8"),
    ],
)
def test_a_bad_line_is_named(evaluate, line, message):
    result = evaluate([PAIRS[0], "", line])
    assert result.exit_code == 1
    assert "pairs.jsonl, line 3: " in result.stderr
    assert message in result.stderr


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        ([], [], "holds no pairs"),
        (PAIRS, ["--leave-out", "daets"], "No pair is of the kind daets"),
        (PAIRS, ["--judge", "oracle"], "no judge named oracle"),
        ([pair("degraded", "conflict")], [], "would mix two judges"),
    ],
)
def test_a_run_that_would_mislead_is_refused(evaluate, lines, options, message):
    result = evaluate(lines, *options)
    assert result.exit_code == 1
    assert message in result.stderr


def test_a_missing_file_is_named(tmp_path):
    result = CliRunner().invoke(app, ["evaluate", str(tmp_path / "absent.jsonl")])
    assert result.exit_code == 1
    assert "absent.jsonl: No such file" in result.stderr


def test_a_wrong_setting_is_named_without_a_traceback(evaluate, monkeypatch):
    # Settings load only once in a process, so this stands in for loading them.
    monkeypatch.setattr(django, "setup", lambda: check_sign_on(issuer="", client_id="", passwords=False))

    result = evaluate(PAIRS)

    assert result.exit_code == 1
    assert "TIEBREAK_PASSWORDS=off" in result.stderr
