"""The parts of the local judge that need no model."""

from datetime import UTC, datetime, timedelta

import pytest

from conflicts.judges.base import Claim, Kind, Recommendation
from conflicts.judges.local.advice import advise
from conflicts.judges.local.language import is_readable
from conflicts.judges.local.spans import disputed_span
from conflicts.judges.local.values import align_spellings

NOW = datetime(2026, 5, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("three weeks", "21 days"),
        ("5 pm", "17:00"),
        ("noon", "12:00"),
        ("9.30am", "09:30"),
        ("$2.5M", "$2,500,000"),
        ("40k", "forty thousand"),
        ("a dozen", "12"),
        ("a hundred and fifty", "150"),
        ("half an hour", "30 minutes"),
        ("two years", "24 months"),
        ("1.75 m", "175 cm"),
        ("15%", "fifteen percent"),
        ("3 June", "June 3rd"),
        ("2026-03-04", "4 March 2026"),
    ],
)
def test_an_equal_value_takes_the_other_memorys_spelling(first, second):
    assert align_spellings(f"It is {first}.", f"Say {second}, then.") == f"Say {first}, then."
    assert align_spellings(f"It is {second}.", f"Say {first}, then.") == f"Say {second}, then."


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("three weeks", "20 days"),
        ("5 pm", "05:00"),
        ("2.5M", "250,000"),
        ("3 kg", "3 km"),
        ("one month", "30 days"),
        ("Python 3.1", "Python 3.10"),
        ("v1.2.0", "v1.2"),
        ("agent 7", "agent 007"),
        ("3 June 2025", "3 June 2026"),
    ],
)
def test_a_different_value_is_left_alone(first, second):
    assert align_spellings(first, second) == second


@pytest.mark.parametrize(
    "text",
    [
        "仓库周日不营业",
        "PostgreSQL 数据库已经停用",
        "Склад закрыт в воскресенье",
        "المستودع مغلق يوم الأحد",
        "Das Lager ist am Sonntag geschlossen.",
        "El almacén cierra los domingos.",
        "L'entrepôt est fermé le dimanche.",
        "Magazyn jest zamknięty w niedzielę.",
    ],
)
def test_other_languages_are_not_readable(text):
    assert not is_readable(text)


@pytest.mark.parametrize(
    "text",
    [
        "deadline is Friday",
        "meeting is in room 5",
        "Maria de la Cruz van der Berg",
        "Giovanni Rossi prefers penne al pomodoro",
        "Customer name: 王伟",
        "Owner: Дмитрий Иванов",
        'The German banner reads "Das Lager ist am Sonntag geschlossen"',
        "sudo apt install nginx redis",
        "prettier: printWidth 100, singleQuote false, semi false",
        "def total(rows): return sum(row.net for row in rows)",
        "42",
    ],
)
def test_terse_english_names_and_code_are_readable(text):
    assert is_readable(text)


def advice_for(kind, old, new, **spans):
    old = Claim(**{"content": "Rent is 900.", "stated_at": NOW, **old})
    new = Claim(**{"content": "Rent is 950.", "stated_at": NOW + timedelta(days=3), **new})
    return advise(kind, old, new, **spans)


@pytest.mark.parametrize(
    ("kind", "old", "new", "recommendation", "reason"),
    [
        (Kind.UPDATE, {}, {}, Recommendation.KEEP_NEW, "3 days later"),
        (Kind.UPDATE, {}, {"stated_at": NOW - timedelta(days=800)}, Recommendation.KEEP_OLD, "2 years earlier"),
        (Kind.CONTRADICTION, {}, {"provenance": "inferred"}, Recommendation.KEEP_OLD, "only inferred"),
        (Kind.CONTRADICTION, {"provenance": "inferred"}, {}, Recommendation.KEEP_NEW, "only inferred"),
        (Kind.CONTRADICTION, {}, {"confidence": 0.4}, Recommendation.KEEP_OLD, "80% against 40%"),
        (Kind.CONTRADICTION, {"confidence": 0.2}, {"confidence": 0.3}, Recommendation.REMOVE_BOTH, "20% and 30%"),
        (Kind.CONFLICT, {}, {}, Recommendation.MERGE, "does not withdraw"),
        (Kind.DUPLICATE, {}, {}, Recommendation.KEEP_OLD, "adds nothing"),
    ],
)
def test_the_reason_says_why_the_recommendation_follows(kind, old, new, recommendation, reason):
    advice = advice_for(kind, old, new)
    assert advice.recommendation == recommendation
    assert reason in advice.reason
    assert bool(advice.merge_text) == (recommendation == Recommendation.MERGE)


def test_a_loser_that_says_more_is_merged_and_a_winner_that_does_is_kept():
    several = {"content": "Rent is 900. The deposit is held by Oakes."}
    advice = advice_for(Kind.UPDATE, several, {}, old_span="Rent is 900")
    assert (advice.recommendation, advice.partial) == (Recommendation.MERGE, True)
    assert advice.merge_text == "Rent is 950. The deposit is held by Oakes."
    advice = advice_for(Kind.UPDATE, {"content": "Rent is 800."}, several, new_span="Rent is 900")
    assert (advice.recommendation, advice.partial) == (Recommendation.KEEP_NEW, False)


def test_a_merge_that_cannot_be_written_is_both_texts():
    old = {"content": "Flat 4, let at 900 to a nurse, faces south."}
    advice = advice_for(Kind.UPDATE, old, {"content": "It went up."}, old_span="let at 900")
    assert advice.merge_text == "Flat 4, let at 900 to a nurse, faces south.\nIt went up."


@pytest.mark.parametrize(
    ("marked", "span"),
    [
        ("Bo has a cat, [drives] a [van] and keeps bees.", "drives a van"),
        ("Bo has a cat, drives a van [and] [keeps] [bees.]", "keeps bees"),
        ("[Yes]", ""),
    ],
)
def test_the_disputed_span_is_one_run_of_words_and_never_all(marked, span):
    disputed = [0.9 if word.startswith("[") else 0.2 for word in marked.split()]
    found = disputed_span(marked.replace("[", "").replace("]", ""), disputed)
    assert found == span
