import pytest

from training.families import CorpusError
from training.grid import Grid
from training.streams import SCENES, Label, load_scenes, load_streams, read_streams

FIRST = "# A hall.\n1 | 2026-02-03 | fact | The hall seats 90; it has a stage.\n"


def test_every_stream_loads_and_no_test_entry_is_trained_on():
    scenes = [scene for folder in SCENES.glob("*/") for scene in load_scenes(folder.name, "train")]
    seen, test = (
        scenes + [s for f in ("train", "train-later", "train-last", "validation") for s in load_streams(f)],
        load_streams("test"),
    )
    assert len(test) == 12
    assert not {entry.text for stream in seen for entry in stream.entries} & {e.text for s in test for e in s.entries}


def test_no_subject_of_the_test_grid_is_trained_on():
    train, test = ({name.lower() for name in Grid(split, 0).names} for split in ("train", "test"))
    assert len(test) > 100
    assert not train & test


def test_labels_are_read_with_their_spans(tmp_path):
    (path := tmp_path / "hall.txt").write_text(
        f'{FIRST}2 | 2026-02-04 | fact | It seats 75. | update 1 "90; it"; same 1'
    )
    assert read_streams(path)[0].entries[1].labels == (Label("update", 1, "90; it"), Label("same", 1, ""))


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
        read_streams(path)
