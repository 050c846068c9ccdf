"""A restriction is enforced or refused, never dropped."""

import pytest

from tests.support.database import whole_database
from tests.support.team import expect

HOOK = {"url": "http://127.0.0.1/hook", "events": ["memory.written"]}


@pytest.mark.parametrize("name", ["scope", "user", "expires_at", "anything"])
def test_a_key_is_not_made_from_a_body_with_an_unknown_key(api, name):
    body = {"name": "bot", "role": "agent"}
    assert list(expect(api.post("/api/keys", body | {name: "launch"}), 400)["fields"]) == [name]
    assert len(api.list("keys")) == 1
    expect(api.post("/api/keys", body | {name: None}), 201)


@pytest.mark.parametrize(
    ("method", "path", "body", "restriction"),
    [
        ("post", "/api/invitations", {"email": "new@acme.example", "role": "viewer"}, {"workflow": "launch"}),
        ("post", "/api/invitations", {"email": "new@acme.example", "role": "viewer"}, {"expires_at": "2030-01-01"}),
        ("patch", "/api/members/{member}", {"role": "reviewer"}, {"workflows": ["launch"]}),
        ("post", "/api/webhooks", HOOK, {"workflow": "launch"}),
        ("post", "/v1/webhooks", HOOK, {"workflowId": "launch"}),
        ("patch", "/api/webhooks/{webhook}", {"format": "slack"}, {"scope": "team"}),
        ("put", "/api/policies", {"policy": "timestamp_wins"}, {"agent": "bot"}),
        ("put", "/api/policies", {"policy": "timestamp_wins"}, {"workflows": ["launch"]}),
        ("put", "/v1/policies", {"policy": "timestamp_wins"}, {"agentId": "bot"}),
    ],
)
def test_a_restriction_that_a_route_cannot_keep_is_refused(team, api, method, path, body, restriction):
    webhook = expect(api.post("/api/webhooks", HOOK), 201)
    path, send = path.format(member=team.member("viewer").pk, webhook=webhook["id"]), getattr(api, method)
    before = whole_database()

    assert next(iter(restriction)) in expect(send(path, body | restriction), 400)["error"]
    assert whole_database() == before

    expect(send(path, body | {"comment": "Other unknown keys are still ignored."}), 200, 201)
    assert whole_database() != before
