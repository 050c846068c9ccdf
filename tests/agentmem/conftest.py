import pytest
from dinomem_py import MemoryStore

from tests.support.team import expect


class V1:
    """The routes as the TypeScript SDK calls them, since the Python one lacks several."""

    def __init__(self, api):
        self.api = api

    def __call__(self, method, path, body=None, *, status=200):
        return expect(getattr(self.api, method.lower())(f"/v1/{path}", body), status)

    def write(self, content, agent="bot", *, status=201, **fields):
        return self("POST", "memory/write", {"content": content, "agentId": agent, **fields}, status=status)

    def search(self, agent="bot", **fields):
        """The texts that come back, sorted."""
        hits = self("POST", "memory/search", {"query": "what is it?", "agentId": agent, **fields})
        return sorted(hit["content"] for hit in hits)


@pytest.fixture
def v1(api):
    return V1(api)


@pytest.fixture
def store(site, team):
    """The published client, with an agent key, against a real server on loopback."""
    with MemoryStore(api_key=team.key("agent").secret, base_url=site) as store:
        yield store
