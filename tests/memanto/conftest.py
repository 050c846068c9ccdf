import pytest
from rest_framework.test import APIClient

from tests.support.team import expect


class Memanto(APIClient):
    """An activated agent, which sends nothing but its session's token."""

    def __init__(self, api, name="ann"):
        super().__init__()
        self.root = f"/api/v2/agents/{name}"
        expect(api.post("/api/v2/agents", {"agent_id": name}), 201, 409)
        self.activation = expect(api.post(f"{self.root}/activate"), 200)
        self.credentials(HTTP_X_SESSION_TOKEN=self.activation["session_token"])

    def call(self, route, expected=200, /, **body):
        return expect(self.post(f"{self.root}/{route}", body), expected)

    def remember(self, content, **fields):
        return self.call("remember", content=content, **fields)["memory_id"]

    def recall(self, route="recall", **fields):
        """The texts that come back, sorted."""
        return sorted(memory["content"] for memory in self.call(route, query="what is it?", **fields)["memories"])

    def conflicts(self, **query):
        return expect(self.get(f"{self.root}/conflicts", query), 200)["conflicts"]

    def clash(self, subject="deadline"):
        ids = self.remember(f"{subject} is Friday"), self.remember(f"{subject} is Monday")
        self.call("conflicts/generate")
        return ids

    def resolve(self, index, action, expected=200, **fields):
        return self.call("conflicts/resolve", expected, conflict_index=index, action=action, **fields)


@pytest.fixture
def activate():
    return Memanto


@pytest.fixture
def ann(api):
    return Memanto(api)
