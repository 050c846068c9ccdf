import re

import pytest

from conflicts.diff import diff_disputed

MORE, LESS = "home is Leeds; diet is vegan", "home is York"


@pytest.fixture
def reviewer(team):
    return team.client("reviewer")


def first_review(api):
    return f"/conflicts/{api.open_conflicts()[0]['id']}"


def test_the_page_marks_the_disputed_words_and_offers_the_merge(api, reviewer):
    api.flag("home is <b>Leeds; diet is <i>vegan", LESS)
    page = reviewer.get(first_review(api))
    assert re.findall('<mark class="disputed">(.*?)</mark>(.*?)</div>', page.text) == [
        ("home is <del>&lt;b&gt;Leeds</del>", "; diet is &lt;i&gt;vegan")
    ]
    assert "keeping only the new memory would drop it" in page.text
    assert "needs editing" not in page.text
    assert page.context["form"]["manual_content"].value() == "diet is <i>vegan; home is York"
    queue = reviewer.get("/conflicts").text
    assert ">partial</span>" in queue
    assert "<del>&lt;b&gt;Leeds</del>; diet" in queue


def test_a_merge_warns_of_other_disputes_and_does_not_outrank_what_was_said_since(api, reviewer):
    for month, text in enumerate([MORE, LESS, "diet is keto"], start=1):
        api.flag(text, stated_at=f"2024-0{month}-01T00:00:00Z")
    assert "diet is keto" in reviewer.get(first_review(api)).text.partition("dispute this text too")[2]
    api.resolve(api.open_conflicts()[0], "manual", manual_content="diet is vegan; home is York")

    api.set_policy("timestamp_wins")
    later = api.write("diet is raw; home is Hull", stated_at="2024-04-01T00:00:00Z")
    assert (later["memory"]["status"], api.recall()) == ("active", ["diet is raw; home is Hull"])


def test_the_parts_of_a_long_text_join_up_and_only_the_rest_is_folded():
    text = f"{'so  on ' * 99}home is Leeds \n{'and on ' * 99}end"
    old, _ = diff_disputed(text, LESS, old_span="home is Leeds", new_span="")
    assert "".join(span.text for span in [*old.before, *old.disputed, *old.after]) == text
    assert [any(span.folded for span in part) for part in (old.before, old.disputed, old.after)] == [True, False, True]


@pytest.mark.parametrize("merge_text", ["", f"{MORE}\n{LESS}"])
def test_both_texts_in_a_row_are_not_saved_unedited(api, reviewer, alter_findings, merge_text):
    alter_findings(merge_text=merge_text)
    api.flag(MORE, LESS)
    path = first_review(api)
    page = reviewer.get(path)
    assert "This text needs editing" in page.text
    draft = page.context["form"]["manual_content"].value()
    refused = reviewer.post(path, {"action": "manual", "manual_content": draft.replace("\n", "\r\n")})
    assert "still says both things" in refused.text
    assert api.recall() == [MORE, LESS]
    reviewer.post(path, {"action": "manual", "manual_content": "diet is vegan; home is York"})
    assert api.recall() == ["diet is vegan; home is York"]


def test_the_draft_for_a_held_write_keeps_every_rival_that_says_more(api, reviewer):
    api.set_policy("human_in_loop")
    api.write(MORE)
    api.write("car is red; pet is cat")
    api.write("home is York; car is blue", status=409)
    page = reviewer.get(first_review(api))
    assert "One of them also states facts" in page.text
    assert all(fact in page.context["form"]["manual_content"].value() for fact in ("vegan", "cat", "York", "blue"))


@pytest.mark.parametrize(
    ("first", "fields", "ticked"),
    [(MORE, {}, [False, True, True]), ("home is Leeds", {"type": "event"}, [False, False, False])],
)
def test_keep_this_one_does_not_tick_what_may_still_be_true(api, reviewer, first, fields, ticked):
    api.write(first, stated_at="2020-01-01T00:00:00Z", **fields)
    api.flag(LESS, "home is Hull", **fields)
    boxes = re.findall('<input type="checkbox" name="retire"[^>]*>', reviewer.get(first_review(api)).text)
    assert [" checked" in box for box in boxes] == ticked
