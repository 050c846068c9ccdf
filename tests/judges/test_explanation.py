from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conflicts.judges.base import Claim, Kind
from conflicts.judges.local.explanation import MAX_TITLE, explain

NOW = datetime(2026, 5, 1, tzinfo=UTC)


def explained(old, new, kind=Kind.UPDATE, days=3, **spans):
    return explain(kind, Claim(old, NOW), Claim(new, NOW + timedelta(days=days)), **spans)


@pytest.mark.parametrize(
    ("old", "new", "title"),
    [
        ("deadline is Friday", "deadline is now Monday", "Deadline: Friday → Monday"),
        ("The hall seats 90.", "The hall now seats 75.", "Hall seats: 90 → 75"),
        ("The audit is on 3 June.", "The audit has moved from 3 June to 8 June.", "Audit: 3 June → 8 June"),
        ("The trial lasts 14 days.", "Extended the trial to 30 days, as sales asked.", "Trial: 14 → 30 days"),
        ("The web app is on React 17.", "Upgraded the web app to React 18.", "Web app: React 17 → React 18"),
        ("The office is on Birch Road.", "The office is now on Quay Road.", "Office: Birch Road → Quay Road"),
        ("Standup is at 9 am.", "Standup is now at 10 am.", "Standup: 9 am → 10 am"),
    ],
)
def test_the_title_of_an_update_names_the_subject_and_the_change(old, new, title):
    assert explained(old, new).title == title


@pytest.mark.parametrize(
    ("old", "new", "title"),
    [
        ("The lease ends on 3 June.", "The lease ends on 8 June.", "Lease ends: 3 June or 8 June"),
        ("Ada is tall. Her desk is oak.", "Ada is tall. Her desk is pine.", "Desk: oak or pine"),
        ("Norvane is on the Gold plan", "Norvane is on the Starter plan", "Norvane: Gold or Starter plan"),
        ("Ola has type 2 diabetes.", "Ola has type 1 diabetes.", "Ola: type 2 or type 1 diabetes"),
    ],
)
def test_the_title_of_a_contradiction_offers_both_values(old, new, title):
    assert explained(old, new, Kind.CONTRADICTION).title == title


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I want 50 guests.", "I want 80 guests."),
        ("Booked dentist for Friday.", "Booked dentist for Monday."),
        ("Photoshop was developed by Sony.", "Photoshop was developed by Adobe."),
    ],
)
def test_without_a_plain_subject_only_the_description_names_the_values(old, new):
    explanation = explained(old, new)
    assert explanation.title == new.rstrip(".")
    assert "a change from “" in explanation.description


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Guests may park here.", "Guests may not park here."),
        ("The rent is £900.", "The rent rose by £50."),
        ("The rent is £900 a month.", "The rent is £250 a week."),
        ("The hall has 90 seats.", "The hall has 4 exits."),
        ("The film lasts 150 minutes.", "The film lasts an hour and a half."),
        ("The routine takes 15 minutes.", "The routine is down to twice a week."),
        ("The repair is due on Wednesday.", "The repair won't be done on Friday."),
    ],
)
def test_values_that_are_not_rivals_are_not_set_against_each_other(old, new):
    explanation = explained(old, new)
    assert explanation.title == new.rstrip(".")
    assert "“" not in explanation.description


@pytest.mark.parametrize(
    ("new", "title"),
    [
        ("Lovely day here. Mateo gave his kayak away.", "Mateo gave his kayak away"),
        (
            "Mateo gave his kayak to the scouts, because his shoulder no longer lets him lift it onto the car.",
            "Mateo gave his kayak to the scouts",
        ),
        (
            "After a long and rather dispiriting winter of physiotherapy, the kayak went to the sea scouts.",
            "The kayak went to the sea scouts",
        ),
        (
            "Mateo gave his kayak to the youngest member of the harbour sea scouts for their summer expedition.",
            "Mateo gave his kayak to the youngest member of the harbour sea scouts…",
        ),
    ],
)
def test_a_plain_title_is_one_sentence_cut_at_a_boundary(new, title):
    assert explained("Mateo has a kayak.", new).title == title


def test_the_description_adds_what_the_memories_do_not_show():
    assert explained("The rent is £900.", "The rent is £950.", Kind.CONTRADICTION).description == (
        "The new memory, stated 3 days later, says “£950” where the old one says “£900”, and mentions no change."
    )
    assert explained("Ship fast.", "Test everything first.", Kind.CONFLICT, days=0).description == (
        "The new memory, stated at the same time, pulls against the old one without flatly denying it."
    )


def test_a_backfilled_memory_is_the_earlier_state():
    explanation = explained("The office is on Birch Road", "The office is on Quay Street", days=-60)
    assert explanation.title == "Office: Quay Street → Birch Road"
    assert explanation.description.startswith("The old memory, stated 2 months later although stored first, reports")


def test_only_the_disputed_part_is_compared():
    old = "Guest wifi is on VLAN 30, is throttled to 20 Mbit/s, and has no password."
    explanation = explained(old, "Guest wifi has been renumbered to VLAN 55.", old_span="Guest wifi is on VLAN 30")
    assert explanation.title == "Guest wifi: VLAN 30 → VLAN 55"
    assert explanation.description.endswith("Only part of the old memory is in dispute.")


def test_a_disputed_part_is_given_its_subject():
    new = "Teo loves westerns, hates subtitles, and hosts a film night."
    explanation = explained("Teo turns captions on for every film.", new, new_span="hates subtitles")
    assert explanation.title == "Teo hates subtitles"
    assert explanation.description.endswith("Only part of the new memory is in dispute: “hates subtitles”.")


def test_a_duplicate_is_titled_by_what_was_repeated():
    assert explained("Rent is 900.", "The rent is 900.", Kind.DUPLICATE).title == "Said twice: Rent is 900"


PIECES = [*"aA5 .,;:-\n’王$", " is ", " and ", "The ", "May", "9 am", " days", "not ", "x" * 90]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(kind=st.sampled_from(Kind), old=TEXTS, new=TEXTS, cut=st.integers(0, 20))
def test_any_two_texts_get_a_short_title(kind, old, new, cut):
    assert 0 < len(explained(old, old[:cut] + new, kind, old_span=old[:cut], new_span=new[cut:]).title) <= MAX_TITLE
