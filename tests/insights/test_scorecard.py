import pytest

from conflicts.judges.evaluation import LabelledPair, read_pairs
from conflicts.models import Conflict
from tests.support.team import expect


def counts(tallies):
    return {tally["name"]: (tally["reviewed"], tally["followed"], tally["not_a_conflict"]) for tally in tallies}


@pytest.fixture
def exported(api, tmp_path):
    """The export, as `tiebreak evaluate` reads it."""

    def exported():
        path = tmp_path / "pairs.jsonl"
        path.write_bytes(b"".join(api.get("/api/scorecard/pairs").streaming_content))
        return read_pairs(path)

    return exported


def test_reviews_are_counted_by_judge_kind_severity_and_workflow(api):
    api.resolve(api.clash("deadline", workflow="sales")[2], "keep_new")
    api.resolve(api.clash("owner", new="merge", workflow="sales")[2], "manual", manual_content="Both own it")
    api.resolve(api.clash("budget")[2], "keep_old")
    api.write("office is big")
    medium = api.write("office is maybe small")["conflicts"][0]
    api.resolve(medium, "keep_both", not_a_conflict=True)
    Conflict.objects.filter(pk=medium["id"]).update(judge_version="2", kind="update")

    scorecard = api.read("scorecard")

    assert scorecard["overall"] == {
        "reviewed": 4,
        "followed": 2,
        "followed_rate": 0.5,
        "not_a_conflict": 1,
        "not_a_conflict_rate": 0.25,
    }
    assert counts(scorecard["by_judge"]) == {"scripted (1)": (3, 2, 0), "scripted (2)": (1, 0, 1)}
    assert counts(scorecard["by_kind"]) == {"contradiction": (3, 2, 0), "update": (1, 0, 1)}
    assert counts(scorecard["by_severity"]) == {"high": (3, 2, 0), "medium": (1, 0, 1)}
    assert counts(scorecard["by_workflow"]) == {"sales": (2, 2, 0), None: (2, 0, 1)}


def test_only_a_reviewers_standing_ruling_on_a_judges_finding_counts(api, team, outsiders):
    outsiders.api.resolve(outsiders.api.clash()[2], "keep_new")
    api.undo(api.resolve(api.clash("deadline")[2], "keep_new"))
    target = api.write("Lunch at noon", "one")
    unjudged = api.write("Lunch at two", "other", supersedes=target["memory"]["id"], status=409)
    api.resolve(unjudged["conflicts"][0], "keep_new")
    api.flag("secret is A", "secret is B", scope="private")
    team.key(agent="bot").resolve(api.open_conflicts(agent="bot")[0], "keep_new")
    api.set_policy("timestamp_wins")
    api.write("owner is Ann")
    by_policy = api.write("owner is Bob")["conflicts"][0]

    scorecard = api.read("scorecard")
    assert (scorecard["overall"]["reviewed"], scorecard["overall"]["followed_rate"]) == (0, None)
    assert scorecard["by_judge"] == []

    api.resolve(by_policy, "keep_old")
    assert api.read("scorecard")["overall"]["reviewed"] == 1


def test_a_judge_that_gives_no_version_is_still_a_judge(api, team):
    conflict = api.clash()[2]
    Conflict.objects.update(judge_version="")
    assert "Judge: scripted, 97% sure" in team.client("reviewer").get(f"/conflicts/{conflict['id']}").text
    api.resolve(conflict, "keep_new")
    assert counts(api.read("scorecard")["by_judge"]) == {"scripted": (1, 1, 0)}


def test_the_export_is_read_by_evaluate_with_the_reviewers_labels(api, exported):
    awkward = 'שני "quoted"\u2028\\'
    api.resolve(api.clash("a", new=awkward)[2], "keep_old")
    api.resolve(api.clash("b")[2], "keep_both", not_a_conflict=True)
    api.resolve(api.clash("c")[2], "keep_both")
    duplicate = api.clash("d")[2]
    api.resolve(duplicate, "keep_new")
    Conflict.objects.filter(pk=duplicate["id"]).update(kind="duplicate", severity="low")
    api.clash("unreviewed")

    assert exported() == [
        LabelledPair("a is Friday", f"a is {awkward}", "conflict", "contradiction"),
        LabelledPair("b is Friday", "b is Monday", "compatible", "contradiction"),
        LabelledPair("c is Friday", "c is Monday", "compatible", "kept_both"),
        LabelledPair("d is Friday", "d is Monday", "duplicate", "duplicate"),
    ]


def test_a_pair_with_an_erased_side_is_counted_but_not_exported(api, exported):
    clashes = [api.clash(subject) for subject in "abc"]
    for *_, conflict in clashes:
        api.resolve(conflict, "keep_new")
    api.erase(clashes[0][0])
    api.erase(clashes[1][1])
    assert [pair.old for pair in exported()] == ["c is Friday"]
    assert api.read("scorecard")["overall"]["reviewed"] == 3


def test_an_agent_key_reads_neither(team):
    for path in ("/api/scorecard", "/api/scorecard/pairs"):
        expect(team.key().get(path), 403)
