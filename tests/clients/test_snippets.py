"""What the API keys page offers is run as it stands."""

import html
import json
import os
import re
import subprocess

import pytest


@pytest.mark.parametrize(
    "fields",
    [
        {"role": "agent"},
        {"role": "agent", "agent": "it's <b>", "workflow": "w", "user_id": 'o\'neil "50%".x@example.com'},
    ],
    ids=["unpinned", "pinned"],
)
def test_each_snippet_works_when_pasted(site, team, api, connect, capsys, fields):
    page = team.client("admin").post("/keys", {"name": "new", **fields}).text
    snippets = {name: html.unescape(code) for name, code in re.findall(r'<pre id="snippet-(\w+)">([^<]*)</pre>', page)}

    output = subprocess.check_output(["sh", "-c", snippets["curl"]], text=True, env=os.environ | {"no_proxy": "*"})
    assert len(json.loads(output[output.index('{"results"') :])["results"]) == 1
    for name in ("python", "langgraph"):
        exec(snippets[name], {})
        assert "Someone has tried" in capsys.readouterr().out.splitlines()[-1]
    server = json.loads(snippets["mcp"])["mcpServers"]["tiebreak"]
    assert connect(server["url"], headers=server["headers"])("recall", query="key")["results"]
