"""Keeps each of the benchmarks' stores in a Tiebreak home of its own, and runs copies of them."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.harness import ROOT, Installation, environment_for, running, set_policy
from memory_project.home import Home
from memory_project.stack.servers import database_at_hand


def call_in(home: Path, function: str, *arguments: object) -> Any:
    """Call a function of `benchmarks.stores` on this home's database."""
    code = f"import json, benchmarks.stores as stores; print(json.dumps(stores.{function}(*{arguments!r})))"
    command = [sys.executable, str(ROOT / "manage.py"), "shell", "--verbosity=0", "--command", code]
    with database_at_hand(Home(home), create=True) as url:
        return json.loads(subprocess.check_output(command, env=environment_for(home, DATABASE_URL=url)))


def build(home: Path, function: str, *arguments: object, start_from: Path | None = None) -> Path:
    """Fill a store, unless it is there already. The file of keys is written last, so it marks a finished one."""
    if not (home / "keys.json").exists():
        shutil.rmtree(home, ignore_errors=True)
        keys = {}
        if start_from:
            shutil.copytree(start_from, home, ignore=shutil.ignore_patterns("keys.json"))
            keys = keys_of(start_from)
        keys |= call_in(home, function, *arguments)
        (home / "keys.json").write_text(json.dumps(keys))
    return home


def keys_of(home: Path) -> dict[str, str]:
    return dict(json.loads((home / "keys.json").read_text()))


def as_released(home: Path, release: Path) -> Path:
    """The same rows and vector index, in the schema of that checkout."""
    return build(home.with_name(f"{home.name}-released"), "migrate_back", str(release), start_from=home)


@contextmanager
def copied(store: Path) -> Iterator[Path]:
    copy = store.with_name(f"{store.name}-copy")
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(store, copy)
    yield copy
    shutil.rmtree(copy)


@contextmanager
def copy_of(store: Path, source: Path = ROOT, /, **variables: str) -> Iterator[tuple[Installation, dict[str, str]]]:
    """A running copy under `timestamp_wins`, and its admin keys."""
    keys = keys_of(store)
    with copied(store) as copy, running(copy, source, TIEBREAK_RATE_LIMIT="1000000", **variables) as stack:
        set_policy(stack.client(keys["store"]), "timestamp_wins")
        yield stack, keys
