"""Code to paste, which tries a new key. Pins go unsaid, since the server applies them."""

import json
import shlex
from dataclasses import dataclass

from django.conf import settings

from accounts.models import ApiKey

INSTALL = "In a checkout of Tiebreak: pip install"


@dataclass(frozen=True)
class Snippet:
    name: str
    hint: str
    code: str


def snippets_for(key: ApiKey, secret: str) -> list[Snippet]:
    # It is really stored, so it is true, and of a kind that can retire nothing that matters.
    fact, question = f"Someone has tried the API key {key.prefix}.", f"Has {key.prefix} been tried?"
    agent = "" if key.agent else "my-agent"
    arguments = f"{json.dumps(settings.PUBLIC_URL)}, {json.dumps(secret)}" + (f', agent="{agent}"' if agent else "")
    namespace = tuple(key.user_id.split(".")) if key.user_id else ("trial",)

    def curl(path: str, **body: str) -> str:
        data = shlex.quote(json.dumps(body | ({"agent": agent} if agent else {})))
        return (
            f"curl {shlex.quote(settings.PUBLIC_URL + path)} \\\n  -H 'Authorization: Bearer {secret}' \\\n  -d {data}"
        )

    shell = f"{curl('/api/memories', content=fact)}\n{curl('/api/recall', query=question)}"
    python = f"""\
from tiebreak_client import Tiebreak

client = Tiebreak({arguments})
print(client.remember("{fact}"))
print(client.recall("{question}"))"""
    langgraph = f"""\
from tiebreak_client import Tiebreak
from tiebreak_client.langgraph import TiebreakStore

store = TiebreakStore(Tiebreak({arguments}))
store.put({namespace!r}, "{key.prefix}", {{"content": "{fact}"}})
print(store.search({namespace!r}, query="{question}"))"""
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
