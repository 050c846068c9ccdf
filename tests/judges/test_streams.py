import pytest

from training.families import CorpusError
from training.streams import Label, load_streams, read_stream

FIRST = "# A hall.\n1 | 2026-02-03 | fact | The hall seats 90; it has a stage.\n"


def test_every_stream_loads_and_no_test_entry_is_trained_on():
    train, test = (load_streams(split).values() for split in ("train", "test"))
    assert (len(train), len(test)) == (36, 12)
    assert not {entry.text for stream in train for entry in stream} & {e.text for stream in test for e in stream}


def test_labels_are_read_with_their_spans(tmp_path):
    (path := tmp_path / "hall.txt").write_text(
        f'{FIRST}2 | 2026-02-04 | fact | It seats 75. | update 1 "90; it"; same 1'
    )
    assert read_stream(path)[1].labels == (Label("update", 1, "90; it"), Label("same", 1, ""))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("3 | 2026-02-04 | fact | x", "number 2"),
        ("2 | 2026-02-01 | fact | x", "before"),
        ("2 | 2026-02-04 | gossip | x", "not a memory type"),
        ("2 | 2026-02-04 | fact | x | update 2", "no earlier entry"),
        ('2 | 2026-02-04 | fact | x | update 1 "80"', "not in entry 1"),
        ("2 | 2026-02-04 | fact | x | replaces 1", "expected labels"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, cause):
    (path := tmp_path / "hall.txt").write_text(FIRST + line)
    with pytest.raises(CorpusError, match=f"line 3: .*{cause}"):
        read_stream(path)
