"""Measures what recall finds and how fast, over HTTP: python -m benchmarks.recall FOLDER

The first run builds the stores in FOLDER. Every run works on copies of them.
The `--data` folder holds factconsolidation_stream.jsonl and factconsolidation_questions.jsonl.

Queries for identifiers shorten hashes to as few as seven characters, drop capitals, add or drop a version's `v`, and
decline Russian names. Half are bare and half are questions. The names are invented, and the Chinese ones are three
characters that start with a common family name, which is the form that recall recognises.
"""

import json
import random
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import httpx2
import typer

from benchmarks import homes
from benchmarks.harness import ROOT, compare, report, set_policy, time_in_turn
from benchmarks.layout import MEMORIES_PER_USER, user_at
from benchmarks.lookalikes import KINDS, LANGUAGES, TOTAL, Lookalike, lookalikes
from benchmarks.texts import DATA, PROSE

PARTS = ("words", "meaning", "stream", "speed", "users", "index")
QUESTIONS = tomllib.loads((DATA / "questions.toml").read_text(encoding="utf-8"))
ORDINARY = [question for questions in QUESTIONS.values() for question in questions]
SAMPLES = 100


@contextmanager
def serving(store: Path, source: Path = ROOT) -> Iterator[httpx2.Client]:
    with homes.copy_of(store, source) as (stack, keys):
        yield stack.client(keys["store"])


def recall(api: httpx2.Client, query: str, **fields: str) -> httpx2.Response:
    return api.post("/api/recall", json={"query": query, "agent": "reader", **fields}).raise_for_status()


def recalled(api: httpx2.Client, query: str, **fields: str) -> list[str]:
    return [hit["content"] for hit in recall(api, query, **fields).json()["results"]]


def write_all(api: httpx2.Client, texts: list[str], *, policy: str, workflow: str) -> None:
    set_policy(api, policy, workflow)
    for text in texts:
        api.post("/api/memories", json={"content": text, "agent": "writer", "workflow": workflow}).raise_for_status()


def find_by_words(api: httpx2.Client, chance: random.Random) -> None:
    for language in LANGUAGES:
        for kind in KINDS:
            alike = [memory for memory in lookalikes() if (memory.language, memory.kind) == (language, kind)]
            for form, ask in {"bare": Lookalike.typed, "in a question": Lookalike.question}.items():
                asked = [(ask(memory, chance), memory.text) for memory in chance.sample(alike, SAMPLES)]
                misses = [(query, text, got) for query, text in asked if (got := recalled(api, query)[0]) != text]
                report(f"{language} {kind}, {form}", f"first in {SAMPLES - len(misses)} of {SAMPLES}")
                for miss in misses[:3]:
                    print("    {} wanted {} and got {}".format(*miss))


def find_by_meaning(api: httpx2.Client, name: str) -> None:
    write_all(api, PROSE, policy="ignore", workflow="prose")
    for group, questions in QUESTIONS.items():
        answers = [
            [text.startswith(answer) for text in recalled(api, question, workflow="prose")]
            for question, answer in questions.items()
        ]
        first, near = sum(hits[0] for hits in answers), sum(any(hits[:5]) for hits in answers)
        report(f"{len(answers)} ordinary questions ({group}), {name}", f"first in {first}, among five in {near}")


def answer_after_stream(api: httpx2.Client, data: Path) -> None:
    def rows(name: str) -> list[dict[str, Any]]:
        lines = (data / f"factconsolidation_{name}.jsonl").read_text(encoding="utf-8").splitlines()
        return [json.loads(line) for line in lines]

    for policy in ("ignore", "timestamp_wins"):
        write_all(api, [fact["text"] for fact in rows("stream")], policy=policy, workflow=policy)
        right = [
            row["answer"].casefold() in recalled(api, row["question"], workflow=policy)[0].casefold()
            for row in rows("questions")
        ]
        report(f"FactConsolidation under {policy}", f"the first hit answers {sum(right)} of {len(right)}")


def time_against_release(api: httpx2.Client, released: httpx2.Client, chance: random.Random) -> None:
    queries = {
        "bare": [memory.typed(chance) for memory in chance.sample(lookalikes(), 2 * SAMPLES)],
        "in a question": [memory.question(chance) for memory in chance.sample(lookalikes(), 2 * SAMPLES)],
        "ordinary questions": ORDINARY,
    }
    for form, texts in queries.items():
        timings = time_in_turn(texts, partial(recall, api), partial(recall, released))
        compare(f"Recall against the release, {form}", *timings)


def time_one_user(crowded: httpx2.Client, alone: httpx2.Client, chance: random.Random) -> None:
    user, own = user_at(0), lookalikes()[:MEMORIES_PER_USER]
    questions = [memory.question(chance) for memory in chance.choices(own, k=2 * SAMPLES)]
    timings = time_in_turn(questions, partial(recall, crowded, user_id=user), partial(recall, alone, user_id=user))
    compare("Recall for one user, against that user alone", *timings)

    def writer(api: httpx2.Client) -> Callable[[str], httpx2.Response]:
        def write(text: str) -> httpx2.Response:
            response = api.post("/api/memories", json={"content": text, "agent": "writer", "user_id": user})
            if response.json().get("check") != "done":
                raise RuntimeError(f"A write was not checked: {response.text[:300]}")
            return response

        return write

    whole = 0
    for start in chance.sample(range(0, TOTAL, MEMORIES_PER_USER), 2 * SAMPLES):
        texts = {memory.text for memory in lookalikes()[start : start + MEMORIES_PER_USER]}
        whole += set(recalled(crowded, chance.choice(ORDINARY), user_id=user_at(start))) == texts
    report("Users who recall all their memories and no others", f"{whole} of {2 * SAMPLES}")

    timings = time_in_turn(chance.sample(PROSE, 60), writer(crowded), writer(alone))
    compare("Checked write for one user, against that user alone", *timings)


def main(
    folder: Path,
    only: Annotated[list[str] | None, typer.Option(help=", ".join(PARTS))] = None,
    release: Annotated[Path | None, typer.Option(help="A checkout of the release to compare with.")] = None,
    data: Annotated[Path | None, typer.Option(help="The folder with the FactConsolidation files.")] = None,
    seed: Annotated[int, typer.Option(help="Chooses the queries.")] = 2,
) -> None:
    parts, folder, release = only or PARTS, folder.resolve(), release and release.resolve()
    if unknown := set(parts) - set(PARTS):
        raise typer.BadParameter(f"There is no part named {min(unknown)}.")
    if ("speed" in parts and not release) or ("stream" in parts and not data):
        raise typer.BadParameter("The part speed needs --release, and stream needs --data. Give them, or use --only.")
    folder.mkdir(exist_ok=True)

    def store(count: int, user_id: str = "") -> Path:
        return homes.build(folder / f"lookalikes-{count}{user_id}", "fill_with_lookalikes", str(folder), count, user_id)

    if "words" in parts:
        with serving(store(TOTAL)) as api:
            find_by_words(api, random.Random(seed))
    if "meaning" in parts:
        with serving(store(0)) as api:
            find_by_meaning(api, "now")
        if release:
            with serving(homes.as_released(store(0), release), release) as api:
                find_by_meaning(api, "at the release")
    if "stream" in parts and data:
        with serving(store(0)) as api:
            answer_after_stream(api, data)
    if "speed" in parts and release:
        with serving(store(TOTAL)) as api, serving(homes.as_released(store(TOTAL), release), release) as released:
            time_against_release(api, released, random.Random(seed))
    if "users" in parts:
        shared = homes.build(folder / "users", "share_among_users", start_from=store(TOTAL))
        with serving(shared) as crowded, serving(store(MEMORIES_PER_USER, user_at(0))) as alone:
            time_one_user(crowded, alone, random.Random(seed))
    if "index" in parts:
        with homes.copied(store(TOTAL)) as copy:
            index = homes.call_in(copy, "index_words_again")
        report(f"Word index of {TOTAL:,}", "{rows:,} rows, {megabytes:.0f} MB, made in {seconds:.0f} s".format(**index))


if __name__ == "__main__":
    typer.run(main)
