"""The example of Memanto's article, and the calls that its SDKs make."""

import httpx2

from tests.scans.support import backdate, days_ago, download

POSTGRES = "The project uses PostgreSQL 16 for all persistent data"
MONGO = "We migrated the primary database to MongoDB Atlas last week"


def test_the_five_steps_of_the_article(api, ann, real_judge):
    stated = {"type": "fact", "provenance": "explicit_statement"}
    old = ann.remember(POSTGRES, confidence=0.9, source="claude_code", **stated)
    backdate(old, days=7)
    new = ann.remember(MONGO, confidence=0.95, source="user", **stated)

    summary = ann.call("daily-summary")
    assert summary["conflicts"]["conflict_count"] == 1
    assert MONGO in summary["summary"]["text"]

    [entry] = ann.conflicts(date=days_ago(0))
    assert (entry["old_memory_id"], entry["old_content"], entry["old_source"]) == (old, POSTGRES, "claude_code")
    assert (entry["new_memory_id"], entry["new_content"], entry["new_source"]) == (new, MONGO, "user")
    assert entry["recommendation"] == "keep_new"
    assert ann.resolve(0, "keep_new", date=days_ago(0))["deleted"] == old

    recalled = ann.call("recall", query="what database do we use")["memories"]
    assert [memory["content"] for memory in recalled] == [MONGO]
    assert POSTGRES not in download(api, summary["export"]["output_path"])
    assert '"resolution": "keep_new"' in download(api, summary["conflicts"]["json_path"])


class Sdk:
    """Finds or creates its agent on first use, activates it, and activates once more after a 401."""

    def __init__(self, http, key):
        self.http, self.key, self.token = http, {"X-Api-Key": key}, None

    def activate(self):
        response = self.http.post("/api/v2/agents/ann/activate", headers=self.key)
        self.token = response.raise_for_status().json()["session_token"]

    def call(self, method, route, body=None):
        if not self.token:
            if self.http.get("/api/v2/agents/ann", headers=self.key).status_code == 404:
                assert self.http.post("/api/v2/agents", json={"agent_id": "ann"}, headers=self.key).status_code == 201
            self.activate()
        response = self.send(method, route, body)
        if response.status_code == 401:
            self.activate()
            response = self.send(method, route, body)
        return response.raise_for_status().json()

    def send(self, method, route, body):
        headers = {"X-Session-Token": self.token, "Content-Type": "application/json"}
        return self.http.request(method, f"/api/v2/agents/ann/{route}", json=body, headers=headers)


def test_the_call_sequence_of_the_sdks_over_http_with_an_agent_key(site, team):
    key = team.key(agent="ann").secret
    with httpx2.Client(base_url=site, trust_env=False, timeout=60) as http:
        first, second = Sdk(http, key), Sdk(http, key)
        first.call("POST", "remember", {"content": "deadline is Friday", "type": None, "title": "Deadline"})
        monday = second.call("POST", "remember", {"content": "deadline is Monday"})["memory_id"]
        replaced_token = first.token

        assert first.call("POST", "daily-summary", {})["summary"]["status"] == "success"
        assert first.token != replaced_token
        assert first.call("POST", "conflicts/generate")["conflicts"]["conflict_count"] == 1
        [entry] = first.call("GET", "conflicts")["conflicts"]
        first.call("POST", "conflicts/resolve", {"conflict_index": entry["index"], "action": "keep_new"})
        assert [hit["id"] for hit in first.call("POST", "recall", {"query": "deadline"})["memories"]] == [monday]
        assert first.call("DELETE", f"memories/{monday}")["status"] == "deleted"
        assert first.call("POST", "deactivate")["agent_id"] == "ann"
        assert first.send("GET", "conflicts", None).status_code == 401
