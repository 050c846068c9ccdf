"""End users on the command line."""

import json
from pathlib import Path

import pytest

from tests.support.database import nothing_changes


@pytest.fixture
def customers(api):
    """Alice and Bob each have a conflict, numbered 1 and 2, and one memory is about nobody."""
    api.flag("home is Oslo", "home is Bergen", user_id="alice")
    api.flag("home is Rome", "home is Milan", user_id="bob")
    api.flag("shop is open")


def cities(text):
    return {city for city in ("Oslo", "Bergen", "Rome", "Milan") if city in text}


@pytest.mark.parametrize("role", ["admin", "agent"])
def test_a_named_user_is_the_only_one_in_sight(tiebreak, customers, team, role, monkeypatch):
    monkeypatch.setenv("TIEBREAK_API_KEY", team.key(role).secret)

    for command in ("recall home", "export -o -"):
        nobodys, alices = tiebreak(command), tiebreak(f"{command} --user-id alice")
        assert (cities(nobodys), cities(alices)) == (set(), {"Oslo", "Bergen"})
        assert "shop is open" in nobodys
        assert "shop is open" in alices
    for command in ("conflicts --list", "conflicts"):
        output = tiebreak(f"{command} -u alice", typing="q\n")
        assert (cities(output), "for the user alice" in output) == ({"Oslo", "Bergen"}, True)
    assert len(cities(tiebreak("conflicts --list"))) == (4 if role == "admin" else 0)


@pytest.mark.parametrize("blank", ["", " "])
def test_an_empty_user_is_refused_before_anything_is_sent(offline, blank):
    commands = ("remember x", "recall x", "conflicts", "resolve 1 keep_old", "scan", "daily-summary", "export")
    for command in (*commands, "mcp -a ada"):
        assert "This is empty" in offline(command, "--user-id", blank, code=2)
    for command in ("export-user", "erase-user --yes"):
        assert "This is empty" in offline(command, blank, code=2)


def test_a_pinned_key_supplies_its_user_and_workflow_and_refuses_others(tiebreak, customers, team, monkeypatch):
    monkeypatch.setenv("TIEBREAK_API_KEY", team.key(user_id="alice", workflow="support").secret)

    memory = tiebreak.json("remember Hello")["memory"]

    assert (memory["user_id"], memory["workflow"]) == ("alice", "support")
    assert cities(tiebreak("recall home")) == cities(tiebreak("export -o -")) == {"Oslo", "Bergen"}
    with nothing_changes():
        for command in ("remember x", "recall x", "conflicts", "export", "scan"):
            assert "pinned to the user_id alice" in tiebreak(f"{command} -u bob", code=5)
        assert "pinned to the workflow support" in tiebreak("remember x -w sales", code=5)
        assert "An agent key may not" in tiebreak("export-user alice", code=5)
        assert "Only an admin" in tiebreak("erase-user alice --yes", code=5)


@pytest.mark.parametrize("role", ["admin", "agent"])
def test_resolving_keeps_to_the_named_user(tiebreak, api, team, role, monkeypatch):
    for user, old, new in (("alice", "Oslo", "Bergen"), ("bob", "Rome", "Milan"), (None, "here", "there")):
        api.flag(f"home is {old}", f"home is {new}", user_id=user, scope="private")  # An agent may resolve its own.
    _, bobs, nobodys = api.open_conflicts()
    key = team.key("agent", agent="bot") if role == "agent" else api
    monkeypatch.setenv("TIEBREAK_API_KEY", key.secret)
    with nothing_changes():
        assert "no conflict 2 for the user alice" in tiebreak("resolve 2 keep_new -u alice", code=1)
        assert "no conflict with this id" in tiebreak(f"resolve {bobs['id']} keep_new -u alice", code=1)
        assert "not about the user alice" in tiebreak(f"resolve {nobodys['id']} keep_new -u alice", code=1)

    tiebreak("resolve 1 keep_new -u alice")
    tiebreak("conflicts -u bob", typing="2\n")

    assert cities(json.dumps(api.list("memories", status="active"))) == {"Bergen", "Milan"}


def test_refreshing_keeps_each_file_to_its_user(tiebreak, customers, home):
    tiebreak("conflicts -u alice", typing="2\n")
    [default] = home.glob("files/*/MEMORY.md")
    assert cities(default.read_text()) == set()

    for user in ("alice", "bob"):
        tiebreak(f"export -u {user} -o {user}.md")
    tiebreak("conflicts -u bob", typing="2\n")

    assert [cities(file.read_text()) for file in (default, Path("alice.md"), Path("bob.md"))] == [
        set(),
        {"Bergen"},
        {"Milan"},
    ]


def test_an_agent_key_scans_and_summarises_one_user(tiebreak, worker, api, team, monkeypatch):
    for user, city in (("alice", "Oslo"), ("alice", "Bergen"), ("bob", "Rome"), ("bob", "Milan")):
        api.write(f"home is {city}", user_id=user)
    monkeypatch.setenv("TIEBREAK_API_KEY", team.key(agent="bot").secret)

    assert "Scanned 2 memories for the user alice and found 1 new conflict" in tiebreak("scan --all -u alice")
    summaries = [tiebreak.json(f"daily-summary {option}") for option in ("-u alice", "-u bob", "")]

    for kind in ("summary_path", "report_path"):
        saved = [cities(Path(summary[kind]).read_text()) for summary in summaries]
        assert saved == [{"Oslo", "Bergen"}, {"Rome", "Milan"}, set()]


def test_a_user_is_exported_whole_and_exactly(tiebreak, customers, api):
    odd = "Zoë\u2028\x85\u202e"
    api.remove(api.write(odd, user_id="alice", scope="private"))

    assert "Exported 3 memories of the user alice" in tiebreak("export-user alice alice.jsonl")

    file = Path("alice.jsonl")
    rows = [json.loads(row) for row in file.read_bytes().splitlines()]
    assert [row["content"] for row in rows] == ["home is Oslo", "home is Bergen", odd]
    assert [json.loads(row) for row in tiebreak("export-user alice").splitlines()] == rows
    assert file.stat().st_mode & 0o777 == 0o600
    assert "No memory has this user_id" in tiebreak("export-user carol carol.jsonl", code=1)
    assert not Path("carol.jsonl").exists()


def test_erasing_asks_first(tiebreak, customers, api):
    with nothing_changes():
        for answer in ("n\n", "\n", ""):
            assert "cannot be undone" in tiebreak("erase-user alice", typing=answer, code=1)

    assert "Erased 2 memories of the user alice" in tiebreak("erase-user alice", typing="y\n")

    assert cities(json.dumps(api.list("memories"))) == {"Rome", "Milan"}
    assert "had no memories to erase" in tiebreak("erase-user alice --yes")
    assert tiebreak.json("erase-user bob --yes")["erased"] == 2


def test_erasing_reaches_the_files_that_were_saved_for_the_user(tiebreak, worker, customers, tmp_path):
    tiebreak("export -u alice")
    tiebreak("daily-summary -u alice")
    bobs, everyones = tiebreak.json("daily-summary -u bob"), tiebreak.json("daily-summary")
    Path(everyones["summary_path"]).unlink()

    tiebreak("erase-user alice --yes")

    left = " ".join(f"{file} {file.read_text()}" for file in tmp_path.rglob("*") if file.is_file())
    assert (cities(left), "alice" in left) == ({"Rome", "Milan"}, False)
    assert "shop is open" in Path("MEMORY.md").read_text()
    assert Path(bobs["summary_path"]).exists()
