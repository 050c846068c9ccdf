"""Code to paste, which tries a new key. Pins go unsaid, since the server applies them."""

import json
import shlex
from dataclasses import dataclass

from django.conf import settings

from accounts.models import ApiKey

FACT, QUESTION = "The launch is on 1 March.", "When is the launch?"
INSTALL = "In a checkout of Tiebreak: pip install"


@dataclass(frozen=True)
class Snippet:
    name: str
    hint: str
    code: str


def snippets_for(key: ApiKey, secret: str) -> list[Snippet]:
    agent = "" if key.agent else "my-agent"
    arguments = f"{json.dumps(settings.PUBLIC_URL)}, {json.dumps(secret)}" + (f', agent="{agent}"' if agent else "")
    namespace = tuple(key.user_id.split(".")) if key.user_id else ("memories", "ann")

    def curl(path: str, **body: str) -> str:
        data = shlex.quote(json.dumps(body | ({"agent": agent} if agent else {})))
        return (
            f"curl {shlex.quote(settings.PUBLIC_URL + path)} \\\n  -H 'Authorization: Bearer {secret}' \\\n  -d {data}"
        )

    shell = f"{curl('/api/memories', content=FACT)}\n{curl('/api/recall', query=QUESTION)}"
    python = f"""\
from tiebreak_client import Tiebreak

client = Tiebreak({arguments})
print(client.remember("{FACT}"))
print(client.recall("{QUESTION}"))"""
    langgraph = f"""\
from tiebreak_client import Tiebreak
from tiebreak_client.langgraph import TiebreakStore

store = TiebreakStore(Tiebreak({arguments}))
store.put({namespace!r}, "launch", {{"content": "{FACT}"}})
print(store.search({namespace!r}, query="{QUESTION}"))"""
    address = f"{settings.PUBLIC_URL}/mcp" + (f"?agent={agent}" if agent else "")
    server = {"type": "http", "url": address, "headers": {"Authorization": f"Bearer {secret}"}}
    return [
        Snippet("curl", "", shell),
        Snippet("Python", f"{INSTALL} ./clients/python", python),
        Snippet("LangGraph", f"{INSTALL} './clients/python[langgraph]'", langgraph),
        Snippet(
            "MCP", "For your MCP host's configuration.", json.dumps({"mcpServers": {"tiebreak": server}}, indent=2)
        ),
    ]
