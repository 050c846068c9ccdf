import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conflicts.judges.local.merging import MAX_MERGE, merged


def merge(marked, winner):
    """The disputed span is marked «so»."""
    span = marked[marked.index("«") + 1 : marked.index("»")]
    return merged(marked.replace("«", "").replace("»", ""), span, winner)


@pytest.mark.parametrize(
    ("loser", "winner", "text"),
    [
        ("I like tea. «I'm on crutches.» I ski.", "I walk unaided", "I like tea. I walk unaided. I ski."),
        ("- Use tabs\n- «Deploy by hand»\n- Lint", "CI deploys main", "- Use tabs\n- CI deploys main\n- Lint"),
        ("Tea at four. «Dr. Roux is away».", "Dr. Roux came back.", "Tea at four. Dr. Roux came back."),
    ],
)
def test_a_whole_sentence_or_line_gives_way_to_the_winner(loser, winner, text):
    assert merge(loser, winner) == text


@pytest.mark.parametrize(
    ("loser", "winner", "text"),
    [
        (
            "The API runs on port 8080, «uses Postgres 15» and must never be deployed on Fridays.",
            "The API now uses Postgres 16.",
            "The API runs on port 8080, uses Postgres 16 and must never be deployed on Fridays.",
        ),
        (
            "The trial is «on Friday 4 April» at Salon Mirabel.",
            "The trial has moved to 19 April.",
            "The trial is on 19 April at Salon Mirabel.",
        ),
    ],
)
def test_one_value_is_replaced_in_place(loser, winner, text):
    assert merge(loser, winner) == text


@pytest.mark.parametrize(
    ("loser", "winner", "rest"),
    [
        ("«Marta lives in Porto», works nights and has a son.", "Marta left.", "Marta works nights and has a son."),
        ("Marta «lives in Porto» and has a son.", "Marta left Portugal.", "Marta has a son."),
        (
            "Anvil runs Debian, «has 64 GB», and sits in rack 4.",
            "Doubled Anvil's RAM.",
            "Anvil runs Debian and sits in rack 4.",
        ),
        ("I ski, I knit, and «I'm single».", "I got married.", "I ski, and I knit."),
        ("ADR 12: «ids are UUIDs»; times are UTC.", "We dropped UUIDs.", "ADR 12: times are UTC."),
        ("«The hall seats 90» and has a loop.", "The council capped the hall at 75.", "The hall has a loop."),
    ],
)
def test_a_clause_is_cut_out_and_the_winner_follows(loser, winner, rest):
    assert merge(loser, winner) == f"{rest} {winner}"


@pytest.mark.parametrize(
    ("loser", "winner"),
    [
        pytest.param("«Ada owns a boat». It is blue.", "Ada sold up.", id="pronoun left behind"),
        pytest.param("Bo likes tea. «Ada owns a boat».", "She sold up.", id="pronoun brought in"),
        pytest.param("«Walter is in room 14». Likes tea.", "The ward was closed.", id="later sentence loses subject"),
        pytest.param("«Spruce cleans daily»; notice is 60 days.", "Visits are weekly.", id="clause loses topic"),
        pytest.param("«Each lesson costs £32», paid by card.", "I pay £38 these days.", id="participle"),
        pytest.param("Keyhole, «our only provider», is in Dublin.", "We added Gatepost.", id="not a clause"),
        pytest.param("«Rent is £900». Budget £900 for May.", "Rent is £950.", id="outdated value elsewhere"),
        pytest.param("«Rent is £900», because it is damp.", "Rent is £950.", id="reason for the old value"),
        pytest.param("Tea at four. «Ada skis, and Bo knits».", "Ada quit skiing.", id="span holds another fact"),
        pytest.param("The fee is due «after 3 May» in cash.", "The fee is due before 5 May.", id="other qualifier"),
        pytest.param("«Rent is £900».", "Rent is £950.", id="nothing to keep"),
        pytest.param("«Rent is £90»0 and due monthly.", "Rent is £95.", id="part of a word"),
        pytest.param("«Rent is £900». " + "x" * MAX_MERGE, "Rent is £950.", id="too long"),
    ],
)
def test_a_merge_that_might_be_unsound_is_declined(loser, winner):
    assert merge(loser, winner) == ""


@pytest.mark.parametrize("span", ["", "Bo skis", "skis"])
def test_a_span_must_quote_one_place(span):
    assert merged("Ada skis. Cy skis.", span, "Ada quit.") == ""


PIECES = [*"aA5 .,;:-\n’王$", " is ", " and ", "; ", ", ", "The ", "May", "9 am", " days"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(before=TEXTS, span=TEXTS, after=TEXTS, winner=TEXTS)
def test_the_sentences_around_the_span_are_always_kept(before, span, after, winner):
    text = merged(f"First.\n{before}{span}{after}\nLast line", span, winner)
    assert not text or (text.startswith("First") and text.endswith("line"))
