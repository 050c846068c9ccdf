import subprocess
import sys
from datetime import UTC, datetime
from typing import get_args

import pytest

from accounts.models import AgentRole
from conflicts.judges.base import Severity
from conflicts.models import Choice
from memories.models import CheckState, MemoryType, Provenance, Status
from memories.reach import Scope
from memory_project import vocabulary
from memory_project.cli.support import safe
from policies.behaviours import PolicyName


def test_remember_stores_every_option_and_recall_finds_it(tiebreak, api):
    output = tiebreak(
        "remember 'Deploys wait for review' -t decision -c 0.6 -s claude_code -p observed --role planner "
        "--scope private --tags 'ops, ci' --stated-at 2026-01-02T03:04:00Z --expires-at 2099-01-01 -a ada -w launch"
    )

    [memory] = api.list("memories")
    assert f"Remembered: {memory['id']}" in output
    assert "only a scan checks it" in output
    sent = {
        "type": "decision", "confidence": 0.6, "source": "claude_code", "provenance": "observed", "role": "planner",
        "scope": "private", "tags": ["ops", "ci"], "stated_at": "2026-01-02T03:04:00Z",
        "expires_at": "2099-01-01T00:00:00Z", "agent": "ada", "workflow": "launch",
    }  # fmt: skip
    assert sent.items() <= memory.items()
    assert "Deploys wait for review" in tiebreak("recall deploys -a ada")
    assert "No memories" in tiebreak("recall deploys")


def test_the_agent_is_cli_unless_the_environment_or_a_pinned_key_names_one(tiebreak, team, monkeypatch):
    assert tiebreak.json("remember -", typing="Two\nlines\n")["memory"].items() >= {
        ("agent", "cli"),
        ("content", "Two\nlines"),
    }
    assert "Already known" in tiebreak("remember", "Two\nlines")

    monkeypatch.setenv("TIEBREAK_API_KEY", team.key(agent="ada").secret)
    assert tiebreak.json("remember Pinned")["memory"]["agent"] == "ada"
    assert len(tiebreak.json("recall anything")["results"]) == 2

    monkeypatch.setenv("TIEBREAK_AGENT", "bob")
    assert "pinned to the agent ada" in tiebreak("remember Other", code=5)


def test_a_blocked_write_has_its_own_exit_code_and_says_what_it_clashed_with(tiebreak, api):
    api.set_policy("human_in_loop")
    api.write("deadline is Friday")

    output = tiebreak("remember 'deadline is Monday'", code=3)

    for expected in ("Blocked by the policy human_in_loop", "until a reviewer decides", "deadline is Friday"):
        assert expected in output
    assert api.open_conflicts()[0]["review_url"] in output
    assert tiebreak.json("remember 'deadline is Monday'", code=3)["memory"]["status"] == "held"


def test_recall_looks_into_the_past(tiebreak, api):
    api.set_policy("timestamp_wins")
    first = api.write("deadline is Friday")["memory"]
    between = datetime.now(UTC)
    assert f"Superseded {first['id']}" in tiebreak("remember 'deadline is Monday'")

    def recalled(as_of):
        return [hit["content"] for hit in tiebreak.json("recall deadline --as-of", as_of)["results"]]

    assert recalled(between.isoformat()) == ["deadline is Friday"]
    assert recalled(datetime.now(UTC).date().isoformat()) == ["deadline is Monday"]
    assert recalled("2020-01-01") == []
    assert "no longer active" in tiebreak("remember Tuesday --supersedes", first["id"], code=1)


def test_bad_input_is_named_and_stores_nothing(tiebreak, api):
    assert "content:" in tiebreak("remember ' '", code=2)
    assert "--confidence" in tiebreak("remember x --confidence nan", code=2)
    assert "UTF-8" in tiebreak("remember -", typing=b"caf\xe9", code=2)
    assert "UTF-8" in tiebreak("remember", "caf\udce9", code=1)
    assert "as_of:" in tiebreak("recall x --as-of yesterday", code=2)
    assert "YYYY-MM-DD" in tiebreak("conflicts --date 2026-02-30", code=2)
    assert api.list("memories") == []


def test_policy_hides_and_keeps_a_webhooks_credentials(tiebreak, team):
    url = "https://ann:swordfish@127.0.0.1:9/held"
    assert "swordfish" not in tiebreak(f"policy human_in_loop --webhook-url {url} --json")

    tiebreak("policy planner_wins")
    assert list(team.organisation.policies.values_list("name", "webhook_url")) == [("planner_wins", url)]


def test_policy_shows_sets_and_clears(tiebreak, api):
    assert "Writes are not checked" in tiebreak("policy")

    tiebreak("policy flag_for_review")
    api.set_policy("human_in_loop", workflow="launch", webhook_url="https://hooks.example.com/held")
    assert "workflow launch  planner_wins" in tiebreak("policy planner_wins -w launch")
    assert [(each["workflow"], each["policy"], each["webhook_url"]) for each in api.list("policies")] == [
        (None, "flag_for_review", None),
        ("launch", "planner_wins", "https://hooks.example.com/held"),
    ]
    assert tiebreak.json("policy human_in_loop -w launch --webhook-url ''")["results"][1]["webhook_url"] is None

    assert [each["workflow"] for each in tiebreak.json("policy --clear -w launch")["results"]] == [None]
    assert "no policy of its own" in tiebreak("policy --clear -w launch", code=1)


def test_what_a_terminal_would_obey_is_spelled_out():
    assert safe("\x1b[2J\x9b1m\x07\rover\u202egnp.exe") == r"\x1b[2J\x9b1m\x07\rover\u202egnp.exe"
    assert safe("שלום 👩‍💻\tnaïve\r\n仓库") == "שלום 👩‍💻\tnaïve\n仓库"


@pytest.mark.parametrize("choices", [AgentRole, Choice, MemoryType, Provenance, PolicyName, Scope, Severity])
def test_the_clients_offer_the_choices_that_the_server_has(choices):
    assert set(get_args(getattr(vocabulary, choices.__name__))) == {choice.value for choice in choices}


def test_the_clients_can_explain_every_status_and_check():
    assert vocabulary.STANDING.keys() == set(Status.values)
    assert vocabulary.CHECK_CAVEATS.keys() == set(CheckState.values) - {"done"}


def test_the_command_starts_without_the_heavy_libraries():
    script = "import sys, memory_project.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "typer" in loaded
    assert not {"django", "celery", "numpy", "onnxruntime", "mcp", "psycopg", "pydantic"} & set(loaded)
