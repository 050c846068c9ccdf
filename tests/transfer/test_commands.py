import json
import os
import runpy
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from conflicts.tasks import run_due_scans
from memory_project.cli import app
from memory_project.cli import transfer as commands
from tests.transfer.conftest import SAMPLES
from transfer.services import turns


@pytest.fixture
def tiebreak(site, api, monkeypatch):
    """Runs a command against a real server. The worker takes a turn whenever the command waits for it."""
    monkeypatch.setattr(commands, "time", SimpleNamespace(sleep=lambda _: turns.run_due_imports()))

    def run(*arguments, key=api.secret, **options):
        env = {"TIEBREAK_URL": site, "TIEBREAK_API_KEY": key}
        return CliRunner().invoke(app, list(map(str, arguments)), env=env, catch_exceptions=False, **options)

    return run


def test_import_reports_what_it_did_and_names_bad_rows(tiebreak, api):
    rehearsal = tiebreak("import", SAMPLES / "notes.md", "--dry-run")
    assert (rehearsal.exit_code, api.recall()) == (0, [])
    assert rehearsal.stdout == "Would import 6 memories.\nLeft out: 1 code block.\n"

    result = tiebreak("import", "-", "--agent", "cook", input="content,confidence\ntea is hot,\nx,2\n")
    assert result.exit_code == 1
    assert result.stdout.startswith("Imported 1 memory; 1 rejected.\nA scan is looking for contradictions: http")
    assert result.stderr.startswith("Line 3: confidence:")
    assert api.list("memories")[0]["agent"] == "cook"


def test_a_file_that_is_too_large_is_never_sent(tiebreak, api, tmp_path):
    with (path := tmp_path / "huge.jsonl").open("wb") as sparse:
        sparse.truncate(500 * 2**20 + 1)
    result = tiebreak("import", path)
    assert (result.exit_code, "500 MB" in result.stderr, api.list("imports")) == (2, True, [])


def test_export_all_writes_a_file_that_import_takes(tiebreak, api, outsiders, tmp_path):
    api.clash()
    path = tmp_path / "acme.jsonl"

    assert tiebreak("export-all", path).stdout == f"Exported 2 memories and 2 decisions to {path}.\n"
    job = json.loads(tiebreak("import", path, "--json", key=outsiders.api.secret).stdout)

    assert (job["status"], job["imported"], len(outsiders.api.open_conflicts())) == ("done", 2, 1)
    assert tiebreak("export-all", path, key="wrong").exit_code == 5
    assert list(tmp_path.iterdir()) == [path]


def test_export_all_writes_a_private_file_through_a_link_and_replaces_no_pipe(tiebreak, tmp_path):
    path, link, pipe = (tmp_path / name for name in ("acme.jsonl", "latest", "pipe"))
    link.symlink_to(path)
    os.mkfifo(pipe)

    assert tiebreak("export-all", link).exit_code == 0
    assert (link.is_symlink(), path.stat().st_mode & 0o777) == (True, 0o600)
    assert "is not a plain file" in tiebreak("export-all", pipe).stderr
    assert pipe.is_fifo()


def test_ctrl_c_leaves_the_import_running(tiebreak, api, monkeypatch):
    def interrupt(seconds):
        raise KeyboardInterrupt

    monkeypatch.setattr(commands.time, "sleep", interrupt)

    assert tiebreak("import", SAMPLES / "notes.md").exit_code == 130
    assert api.list("imports")[0]["status"] == "queued"


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def places(api):
    return sorted((m["file"], m["line"], m["content"]) for m in api.list("memories", status="active"))


def test_a_folder_is_imported_and_then_synced_from_anywhere(tiebreak, api, tmp_path, monkeypatch):
    rules = {"shop/AGENTS.md": "- Use tabs\n- Lint first", "shop/.cursor/rules/a.mdc": "Write tests."}
    others = dict.fromkeys(["shop/.git/a.md", "shop/node_modules/a.md", "shop/app.py"], "- not a rule")
    others |= {"shop/CLAUDE.local.md": "- my own", "shop/.cursor/mcp.json": '["a setting"]'}
    write_files(tmp_path, rules | others | {"blog/AGENTS.md": "- Be brief"})
    (tmp_path / "shop/CLAUDE.md").symlink_to("AGENTS.md")
    (tmp_path / "shop/outside.md").symlink_to("../blog/AGENTS.md")
    monkeypatch.chdir(tmp_path)

    result = tiebreak("import", "shop")
    assert (result.exit_code, result.stdout.splitlines()[0]) == (0, "Imported 3 memories from 2 files.")
    assert result.stderr == "Passed over: mcp.json, .git, CLAUDE.local.md, app.py, node_modules and 2 more.\n"

    monkeypatch.chdir(tmp_path / "blog")
    assert tiebreak("import", "AGENTS.md", "--sync").stdout.startswith("Imported 1 memory.")
    write_files(tmp_path, {"shop/AGENTS.md": "\n- Use spaces"})
    result = tiebreak("import", "../shop/AGENTS.md", "AGENTS.md", "--sync")
    assert result.stdout.startswith(
        "Imported 1 memory from 2 files; 1 already known; 1 replaced by an edit; 1 removed."
    )
    assert places(api) == [
        ("blog/AGENTS.md", 1, "Be brief"),
        ("shop/.cursor/rules/a.mdc", 1, "Write tests."),
        ("shop/AGENTS.md", 2, "Use spaces"),
    ]
    assert "shop/AGENTS.md, line 2" in tiebreak("recall", "spaces", "--agent", "ada").stdout

    (tmp_path / "shop/.cursor/rules/a.mdc").unlink()
    (tmp_path / "shop/outside.md").unlink()
    assert tiebreak("import", "../shop", "--sync").stdout.splitlines() == [
        "Imported 0 memories from 1 file; 1 already known; 1 removed.",
        "shop/.cursor/rules/a.mdc: This file is no longer in its folder.",
    ]


def test_a_file_that_became_a_link_out_of_its_folder_keeps_its_memories(tiebreak, api, tmp_path):
    write_files(tmp_path, {"notes/a.md": "- tea", "notes/b.md": "- cake\n- ale"})
    tiebreak("import", str(tmp_path / "notes"))
    (tmp_path / "notes/a.md").rename(tmp_path / "a.md")
    (tmp_path / "notes/a.md").symlink_to(tmp_path / "a.md")

    assert "A link leads out" in tiebreak("import", str(tmp_path / "notes"), "--sync").stderr
    assert api.recall() == ["ale", "cake", "tea"]


def test_a_pipe_needs_a_name_to_be_synced_and_a_folder_needs_a_file(tiebreak, api, tmp_path):
    for arguments, message in [(["-", "--sync"], "give it a --name"), ([tmp_path], "There is no file to import")]:
        result = tiebreak("import", *arguments, input="- tea")
        assert (result.exit_code, message in result.stderr, api.list("imports")) == (2, True, [])


def test_the_mem0_example_follows_a_store(tiebreak, api, site, monkeypatch):
    store = {f"m{number}": (f"Has seen film {number}", "ann") for number in range(3)} | {"t": ("Likes tea", "bo")}

    def get_all(*, filters, top_k=20, show_expired=False):
        rows = [{"id": id, "memory": text, "user_id": user} for id, (text, user) in store.items()]
        return {"results": [row for row in rows if row["user_id"] == filters["user_id"]][:top_k]}

    def run(command, *, input, check, text):
        assert tiebreak(*command[1:], input=input).exit_code == 0

    example = runpy.run_path(str(Path(__file__).parents[2] / "examples/mem0_sync.py"))
    monkeypatch.setattr(subprocess, "run", run)
    example["sync"](SimpleNamespace(get_all=get_all), ["ann", "bo"], top_k=2)
    store["m0"] = ("Hates films", "ann")
    del store["m1"], store["t"]
    example["sync"](SimpleNamespace(get_all=get_all), ["ann", "bo"], top_k=2)

    assert api.recall(user_id="ann") == ["Has seen film 2", "Hates films"]
    assert api.recall(user_id="bo") == ["Likes tea"]
    assert len(api.list("memories")) == 5


AGENTS = """# AGENTS.md

## Testing

- Run the tests with pytest.
- Every bug fix needs a regression test.

## Git

Pull requests need two approvals
before they are merged.

### Never

- Push to main
- Commit secrets

## Staging

- Database port: 5433
- Backups run nightly
"""
CLAUDE = """# CLAUDE.md

## Git

- Write commit subjects in the imperative.
- Pull requests need one approval before they are merged.

## Testing

- Run the tests with pytest.

```sh
pytest -q
```

## Production

- Database port: 5432
- Backups run nightly
"""


@pytest.mark.slow
def test_two_rules_files_that_disagree_give_exactly_that_conflict(tiebreak, api, real_judge, tmp_path, monkeypatch):
    write_files(tmp_path, {"AGENTS.md": AGENTS, "CLAUDE.md": CLAUDE})
    monkeypatch.chdir(tmp_path)

    job = json.loads(tiebreak("import", ".", "--json").stdout)
    for _ in range(20):
        run_due_scans()

    assert (job["imported"], job["known"], api.read(f"scans/{job['scan_id']}")["status"]) == (11, 1, "done")
    (conflict,) = api.list("conflicts")
    assert (conflict["severity"], conflict["status"]) == ("high", "open")
    assert [(side["file"], side["line"], side["content"]) for side in (conflict["old"], conflict["new"])] == [
        ("AGENTS.md", 10, "Git: Pull requests need two approvals before they are merged."),
        ("CLAUDE.md", 6, "Git: Pull requests need one approval before they are merged."),
    ]
