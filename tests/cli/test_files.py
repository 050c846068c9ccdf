from pathlib import Path

from memory_project.cli import export


def test_resolving_and_undoing_refresh_each_export_with_its_own_selection(tiebreak, api):
    api.flag("room is 2", "room is 6")
    api.write("Ada's diary", "ada", scope="private")
    team_file, adas_file, deleted = Path("MEMORY.md"), Path("ada/MEMORY.md"), Path("deleted.md")
    assert "Saved MEMORY.md" in tiebreak("export")
    assert "up to date" in tiebreak("export")
    tiebreak(f"export --agent ada -o {adas_file}")
    tiebreak(f"export -o {deleted}")
    deleted.unlink()
    adas_file.chmod(0o600)

    tiebreak("conflicts", typing="2\n")

    assert team_file.read_text() == tiebreak("export -o -")
    assert "room is 2" not in team_file.read_text() + adas_file.read_text()
    assert ("diary" in team_file.read_text(), "diary" in adas_file.read_text()) == (False, True)
    assert (adas_file.stat().st_mode & 0o777, deleted.exists()) == (0o600, False)

    tiebreak("undo", api.list("decisions")[0]["id"])
    assert "room is 2" in team_file.read_text()


def test_text_that_tiebreak_did_not_write_is_replaced_only_by_force(tiebreak, api):
    api.flag("room is 2", "room is 6")
    file = Path("MEMORY.md")
    file.write_text("My own notes")
    assert "--force" in tiebreak("export", code=1)
    assert file.read_text() == "My own notes"

    tiebreak("export --force")
    file.write_text(edited := f"{file.read_text()}An edit")
    assert "--force" in tiebreak("conflicts", typing="2\n")
    assert (file.read_text(), api.recall()) == (edited, ["room is 6"])

    assert "not a plain file" in tiebreak("export -o .", code=1)
    assert "Cannot write" in tiebreak("export -o MEMORY.md/inside.md", code=1)


def test_watch_follows_changes_and_outlasts_a_busy_server(tiebreak, api, settings, monkeypatch):
    usual_limit = settings.REQUESTS_PER_MINUTE

    def meanwhile():
        yield api.write("room is 2")
        yield
        api.write("time is noon")
        settings.REQUESTS_PER_MINUTE = 0
        yield
        yield
        settings.REQUESTS_PER_MINUTE = usual_limit
        yield
        raise KeyboardInterrupt

    steps = meanwhile()
    monkeypatch.setattr(export, "sleep", lambda seconds: next(steps))
    output = tiebreak("export --watch")

    assert (output.count("Saved MEMORY.md"), output.count("Still trying")) == (3, 1)
    assert "time is noon" in Path("MEMORY.md").read_text()
