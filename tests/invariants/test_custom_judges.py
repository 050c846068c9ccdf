"""Whatever a judge answers, the write is kept."""

import pytest
from django.core.exceptions import ImproperlyConfigured

from conflicts.judges import build_judge
from conflicts.judges.base import Finding, Verdict

SOUND = {
    "index": 0,
    "kind": "contradiction",
    "severity": "high",
    "probability": 0.9,
    "title": "t",
    "description": "d",
    "recommendation": "keep_new",
    "reason": "r",
}


@pytest.fixture
def write_with(api, judge, monkeypatch):
    def write_with(*findings, version="1"):
        api.write("room is 2")
        api.set_policy("timestamp_wins")
        monkeypatch.setattr(
            judge, "compare", lambda new, candidates: Verdict([Finding(**SOUND | f) for f in findings], "own", version)
        )
        return api.write("room is 6")

    return write_with


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ({"kind": "duplicate"}, {"severity": "low"}),
        ({"title": "a\0b", "reason": "\ud800", "merge_text": None}, {"title": "ab", "reason": "?", "merge_text": ""}),
        ({"probability": 97}, {"probability": 1}),
    ],
)
def test_a_finding_is_made_fit_to_store(write_with, given, stored):
    reply = write_with(given, version="1\0")
    assert reply["check"] == "done"
    assert reply["conflicts"][0].items() >= (stored | {"judge_version": "1"}).items()


@pytest.mark.parametrize("given", [{"severity": "dire"}, {"recommendation": "?"}, {"probability": float("nan")}])
def test_a_senseless_one_fails_the_check_and_retires_nothing(api, write_with, given):
    assert write_with(given)["check"] == "pending"
    assert api.recall() == ["room is 2", "room is 6"]


def test_of_two_findings_for_one_candidate_the_graver_counts(write_with):
    assert [conflict["severity"] for conflict in write_with({}, {"severity": "low"})["conflicts"]] == ["high"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("needy_judge.Judge", "No module named 'a_missing_package'"),
        ("absent_judge.Judge", "No module named 'absent_judge'"),
        ("conflicts.judges.Absent", 'does not define a "Absent"'),
    ],
)
def test_a_judge_that_cannot_be_loaded_says_what_is_missing(tmp_path, monkeypatch, name, cause):
    (tmp_path / "needy_judge.py").write_text("import a_missing_package")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ImproperlyConfigured, match=f"Could not load the judge {name}: .*{cause}"):
        build_judge(name)
