"""The shipped judge must stay as good as docs/judge-accuracy.md says. Other processors round a little differently."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from conflicts.judges.evaluation import LabelledPair, judge_pairs, summarise
from conflicts.services.evaluation.figures import count
from conflicts.services.evaluation.replay import replay
from conflicts.services.evaluation.streams import read_streams
from memories.embedder import load_embedder
from training.pairs import grid_pairs, measuring_pairs
from training.streams import stream_rows

pytestmark = pytest.mark.slow


def scores_on(judge, rows):
    with ThreadPoolExecutor(2) as pool:
        outcomes = pool.map(lambda row: next(judge_pairs(judge, load_embedder(), [LabelledPair(**row)])), rows)
        return summarise(list(outcomes)).overall


def test_the_streams(local_judge, tmp_path):
    path = tmp_path / "streams.jsonl"
    path.write_text("\n".join(map(json.dumps, stream_rows("test"))))
    with ThreadPoolExecutor(2) as pool:
        replayed = pool.map(lambda writes: list(replay(local_judge, load_embedder(), writes)), read_streams(path))
        figures = count(list(replayed))
    assert figures.wrongly_retired <= 13
    assert figures.found_high >= 90
    assert figures.false_high <= 28
    assert figures.false_medium <= 25
    assert figures.found_partial >= 37
    assert figures.false_partial <= 2


def test_the_grid(local_judge):
    scores = scores_on(local_judge, grid_pairs("test"))
    assert scores.high.precision >= 0.995
    assert scores.high.recall >= 0.994


def test_the_families(local_judge):
    scores = scores_on(local_judge, measuring_pairs("test"))
    assert scores.high.precision >= 0.97
    assert scores.high.recall >= 0.78
    assert scores.high_or_medium.recall >= 0.925
