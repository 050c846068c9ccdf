import json
import os
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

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
    assert (rehearsal.exit_code, rehearsal.stdout, api.recall()) == (0, "Would import 5 memories.\n", [])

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
