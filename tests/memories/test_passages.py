import pytest

from memories.passages import split_sentences

LONG_LINE = "The nightly job copies every table to the archive, and it must never be"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\n  "])
def test_a_wrapped_sentence_stays_whole_and_is_quoted_exactly(line_end):
    wrapped = f"{LONG_LINE}{line_end}started by hand."
    assert split_sentences(f"{wrapped} It takes an hour.") == [wrapped, "It takes an hour."]


@pytest.mark.parametrize(
    "lines",
    [
        ["lives in Leeds", "works at night"],
        [LONG_LINE, "- started by hand"],
        [LONG_LINE, "owner: Ada"],
        [LONG_LINE, "Backups"],
        [LONG_LINE, "", "started by hand"],
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_other_lines_stand_alone(lines, line_end):
    assert split_sentences(line_end.join(lines)) == [line for line in lines if line]
