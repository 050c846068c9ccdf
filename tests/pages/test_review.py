"""The queue and the review page, as a browser without JavaScript sees them."""

import csv
import io
import re
from datetime import timedelta

import pytest
from django.utils import timezone

from conflicts.diff import diff_excerpts, diff_words
from conflicts.models import Conflict
from conflicts.services.review import resolution


def path(conflict):
    return f"/conflicts/{conflict['id']}"


def numbers(response):
    return [int(number) for number in re.findall(r"<span>#(\d+)</span>", response.text)]


@pytest.fixture
def three(api):
    api.flag("a is 1", "a is 2", "b is 1", "b is 2", workflow="launch")
    api.flag("c is 1", "c is 2", workflow="audit")
    return api.open_conflicts()


def test_held_writes_come_first_and_then_the_surest(api, reviewer, three):
    Conflict.objects.filter(number=3).update(probability=0.99)
    api.clash()
    Conflict.objects.filter(number=4).update(probability=0.8)
    assert numbers(reviewer.get("/conflicts")) == [4, 3, 1, 2]


def test_each_tab_has_its_own_conflicts(api, reviewer):
    api.flag("a is 1", "a is 2", "b is 1", "b is maybe 2")
    api.set_policy("timestamp_wins")
    api.write("c is 1")
    api.write("c is 2")
    queries = ["", "tab=doubtful", "tab=policy", "tab=all", "status=resolved", "severity=medium", "q=b+is&tab=all"]
    assert [numbers(reviewer.get(f"/conflicts?{query}")) for query in queries] == [
        [1],
        [2],
        [3],
        [3, 2, 1],
        [3],
        [2],
        [2],
    ]


def test_a_bad_filter_is_explained(reviewer):
    assert "Give a real date" in reviewer.get("/conflicts?date=2026-13-45&page=x").text


def test_a_decision_advances_within_the_filter(reviewer, three):
    first, second, _ = three
    assert (
        reviewer.post(f"{path(first)}?workflow=launch", {"action": "keep_new"}).url == f"{path(second)}?workflow=launch"
    )
    assert reviewer.post(f"{path(second)}?workflow=launch", {"action": "keep_new"}).url == "/conflicts?workflow=launch"


def test_a_skipped_conflict_does_not_come_round_again_but_a_passed_one_does(reviewer, three):
    first, second, third = three
    assert reviewer.get(f"{path(first)}/skip").url == path(second)
    assert reviewer.get(f"{path(second)}/next").url == path(third)
    assert reviewer.get(f"{path(third)}/previous").url == path(second)
    assert reviewer.post(path(third), {"action": "keep_new"}).url == path(second)
    assert reviewer.post(path(second), {"action": "keep_new"}).url == "/conflicts"


def test_a_claim_steers_others_away_until_it_lapses(team, reviewer, three):
    other = team.client("reviewer", "other")
    reviewer.get(path(three[0]))
    team.client("viewer").get(path(three[1]))
    assert other.get("/conflicts/start").url == path(three[1])
    assert "reviewer@acme.example</strong> is looking" in other.get(path(three[0])).text

    Conflict.objects.update(claimed_until=timezone.now() - timedelta(seconds=1))
    assert other.get("/conflicts/start").url == path(three[0])


def test_each_button_says_what_it_will_do_and_widening_is_announced(api, reviewer):
    api.set_policy("human_in_loop")
    api.write("deadline is Friday")
    page = reviewer.get(path(api.write("deadline is Monday", scope="private", status=409)["conflicts"][0])).text
    assert re.findall(r"<span>((?:Old|New) .*?)</span>", page)[:4] == [
        "Old stays active",
        "New is rejected",
        "Old is superseded",
        "New is released",
    ]
    assert "Keep new: the new memory will reach every agent in the whole organisation" in page


def test_the_editor_opens_prefilled_without_javascript(api, reviewer):
    conflict = api.clash()[2]
    assert re.search(r'id="editor" hidden>.*?deadline is Monday</textarea>', reviewer.get(path(conflict)).text, re.S)
    assert 'id="editor">' in reviewer.post(path(conflict), {"edit": "", "manual_content": "draft"}).text


@pytest.mark.parametrize("problem", ["too long", "storing fails", "already decided"])
def test_typed_text_survives(api, reviewer, monkeypatch, problem):
    old, new, conflict = api.clash()
    text = "my wording " + "x" * (10_001 - 11 if problem == "too long" else 1)
    if problem == "storing fails":
        monkeypatch.setattr(resolution.vectors, "store", lambda vectors: 1 / 0)
    elif problem == "already decided":
        api.resolve(conflict, "keep_old")
    before = api.statuses(old, new)

    page = reviewer.post(path(conflict), {"action": "manual", "manual_content": text, "note": "my note"}).text

    assert re.search(rf'id="editor">.*?{text}</textarea>.*?my note</textarea>', page, re.S)
    assert 'role="alert"' in page.split("<main")[1].split("</main")[0]
    assert api.statuses(old, new) == before


def test_not_a_conflict_keeps_both_and_is_recorded(api, reviewer):
    conflict = api.clash()[2]
    reviewer.post(path(conflict), {"not_a_conflict": "on"})
    resolution = api.read(f"conflicts/{conflict['id']}")["resolution"]
    assert (resolution["action"], resolution["not_a_conflict"]) == ("keep_both", True)


def test_related_memories_leave_out_the_two_sides(api, reviewer):
    api.write("The deadline was agreed with the client.")
    page = reviewer.get(f"{path(api.clash()[2])}/related").text
    assert ("agreed with the client" in page, "deadline is" in page) == (True, False)


def test_the_audit_export_keeps_formulas_as_text(api, reviewer):
    api.write('=HYPERLINK("x"), "quoted"\nsecond line', "@bot")
    body = b"".join(reviewer.get("/audit?format=csv&action=write").streaming_content).decode("utf-8-sig")
    (row,) = csv.DictReader(io.StringIO(body))
    assert (row["content"], row["agent"]) == ('\'=HYPERLINK("x"), "quoted"\nsecond line', "'@bot")


def marked(spans):
    return [span.text for span in spans if span.changed]


@pytest.mark.parametrize(
    ("old", "new", "removed", "added"),
    [
        ("The lease ends on 3 June.", "The lease ends on 8 June.", ["3"], ["8"]),
        ("Contractors can enter.", "Contractors can’t enter.", ["can"], ["can’t"]),
        ("仓库周日营业", "仓库周日不营业", [], ["不"]),
        ("We use Postgres", "Everything moved to MongoDB last week", [], []),
    ],
)
def test_the_diff_marks_the_words_that_differ(old, new, removed, added):
    old_spans, new_spans = diff_words(old, new)
    assert (marked(old_spans), marked(new_spans)) == (removed, added)
    assert "".join(span.text for span in new_spans) == new


def test_a_change_at_the_end_of_a_long_memory_is_in_view():
    minutes = " ".join(f"Item {number} was noted." for number in range(450))
    texts = f"{minutes} The vote is on Friday.", f"{minutes} The vote is on Monday."
    spans = diff_words(*texts)[1]
    assert marked(spans) == marked(diff_excerpts(*texts)[1]) == ["Monday"]
    assert len("".join(span.text for span in spans if not span.folded)) < 400
