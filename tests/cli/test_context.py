"""Metadata, fact keys and periods on the command line."""

import pytest

from memory_project.cli import display
from tests.cli.test_review import HOSTILE
from tests.support.database import nothing_changes


def recalled(tiebreak, options=""):
    return sorted(hit["content"] for hit in tiebreak.json(f"recall home {options}")["results"])


def test_a_write_keeps_its_context_and_only_a_memory_that_has_one_shows_it(tiebreak, api):
    tiebreak("remember Plain")
    assert len(tiebreak("recall plain").strip().splitlines()) == 3

    output = tiebreak(
        """remember 'home is Oslo' -u alice --fact-key home --metadata '{"ticket": 7}' """
        "--valid-from 2020-01-01 --valid-to 2099-01-01T12:00+02:00"
    )

    assert "recall returns it." in output
    sent = {
        "user_id": "alice", "fact_key": "home", "metadata": {"ticket": 7},
        "valid_from": "2020-01-01T00:00:00Z", "valid_to": "2099-01-01T10:00:00Z",
    }  # fmt: skip
    assert sent.items() <= api.list("memories")[0].items()
    output = tiebreak("recall home -u alice")
    assert "user alice · fact key home" in output
    assert "valid from 2020-01-01 00:00 UTC until 2099-01-01 10:00 UTC" in output
    assert 'metadata {"ticket": 7}' in output
    assert "Superseded" in tiebreak("remember 'home is Rome' -u alice --fact-key home")


@pytest.mark.parametrize("bound", ["--valid-to 2020-01-01", "--valid-from 2099-01-01"])
def test_a_write_outside_its_period_is_not_said_to_be_recalled(tiebreak, bound):
    assert "it is not valid now" in tiebreak(f"remember 'home is Oslo' {bound}")
    assert recalled(tiebreak) == []


def test_recall_filters(tiebreak, api):
    api.write("home is Oslo", type="preference", tags=["a", "b"], metadata={"ticket": 7, "by": "phone"})
    api.write("The boiler broke", type="event", tags=["a"], metadata={"ticket": 8})
    best = tiebreak.json("recall home")["results"][0]["score"]

    for options in ("-t preference", "--tag a --tag b", """--metadata '{"ticket": 7}'""", f"--min-score {best - 0.01}"):
        assert recalled(tiebreak, options) == ["home is Oslo"]
    assert len(recalled(tiebreak, "--tag a")) == 2
    assert "No memories match these filters" in tiebreak("recall home --tag c")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("remember x --metadata {ticket}", "This is not JSON"),
        ("remember x --metadata ''", "This is not JSON"),
        ("""remember x --metadata '{"a": 1e999}'""", "This is not JSON"),
        ("remember x --metadata null", "Give a JSON object"),
        ("recall x --metadata [1]", "Give a JSON object"),
        (f"""remember x --metadata '{{"a": "{"x" * 9000}"}}'""", "the limit is 8,192"),
        ("remember x --valid-from 2025-02-01 --valid-to 2025-01-01", "valid_to: The end must be after the start"),
        ("remember x --valid-from ''", "valid_from:"),
        (f"remember x --user-id {'u' * 201}", "user_id:"),
        ("recall x --valid-at yesterday", "valid_at:"),
        ("recall x --tag ''", "tags"),
        ("recall x --min-score nan", "--min-score"),
        ("resolve 1 keep_both --valid-to 2025-01-01", "Only the action manual"),
    ],
    ids=lambda text: text[:40],
)
def test_a_bad_value_is_named(tiebreak, command, cause):
    with nothing_changes():
        assert cause in tiebreak(command, code=2)


def test_a_script_dates_a_change_or_a_replacement(tiebreak, api):
    api.flag("home is Oslo", "home is Rome")
    with nothing_changes():
        assert "only with keep_both" in tiebreak("resolve 1 keep_new --changed-at 2025-03-01", code=2)
        assert "changed_at:" in tiebreak("resolve 1 keep_both --changed-at ''", code=2)

    output = tiebreak("resolve 1 keep_both --changed-at 2025-03-01")

    assert "A is valid until 2025-03-01 00:00 UTC.\nB is valid from 2025-03-01 00:00 UTC." in output
    assert (recalled(tiebreak), recalled(tiebreak, "--valid-at 2025-02-28")) == (["home is Rome"], ["home is Oslo"])

    tiebreak("undo", api.list("decisions")[0]["id"])
    tiebreak("resolve 1 manual --content 'home is Bern' --valid-from 2025-04-01")
    assert [hit["valid_from"] for hit in api.hits("home")] == ["2025-04-01T00:00:00Z"]


def test_the_walk_asks_for_the_day_of_a_change_until_it_gets_one(tiebreak, api, monkeypatch):
    monkeypatch.setattr(display.console, "_width", 80)
    api.flag("home is Oslo", "home is Rome", valid_from="2020-01-01")

    output = tiebreak("conflicts", typing="c\n\nc\nMarch\n2019-01-01\n2025-03-01\n")

    assert "3 Keep both  c Both true: it changed on…" in output
    assert "valid from 2020-01-01 00:00 UTC" in output.partition("Choose")[0]
    assert output.count("changed_at:") == 2
    assert (recalled(tiebreak), recalled(tiebreak, "--valid-at 2024-01-01")) == (["home is Rome"], ["home is Oslo"])


def test_no_context_acts_as_markup_or_as_a_terminal_escape(tiebreak, api):
    api.flag("home is Oslo", user_id=HOSTILE, fact_key=HOSTILE, metadata={HOSTILE: "\x9b" * 2000})
    api.flag("home is Rome", user_id=HOSTILE)

    outputs = [
        tiebreak("recall home -u", HOSTILE),
        tiebreak("conflicts --list"),
        tiebreak("conflicts", typing="q\n"),
        tiebreak("export -u", HOSTILE),
        tiebreak("export-user", HOSTILE),
        tiebreak("erase-user", HOSTILE, typing="y\n"),
    ]

    for output in outputs:
        assert not set(output) & set("\x1b\x07\x9b\u202e😄")
        assert "[bold red]x[/] [/nope] :smile:" in output
    assert len(outputs[0]) < 3000
