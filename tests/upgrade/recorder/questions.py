"""The requests whose replies are recorded. They are asked again in this order, since a recall makes readers."""

from tests.upgrade.product import ask

ANN = "/api/v2/agents/ann"


def exchanges(api, known):
    callers = {name: {"Authorization": f"Bearer {key}"} for name, key in known["keys"].items()}
    callers["session"] = {"X-Session-Token": known["session_token"]}
    days = [known["earlier"][:10], api.list("decisions")[0]["created_at"][:10]]
    questions = [
        *(("admin", path, None, True) for path in _about_memories(api, known, days)),
        *((caller, path, None, False) for caller, path in _about_the_installation(api, known, days)),
        *(("admin", path, body, True) for path, body in _searches(known, days)),
        *(("session", f"{ANN}/{path}", body, False) for path, body in _memanto_searches(days)),
    ]
    for caller, path, body, in_export in questions:
        request = {"method": "POST" if body else "GET", "path": path, "headers": callers[caller], "body": body}
        reply = ask(**request)
        assert reply["status"] == (401 if caller == "revoked" else 200), (path, reply)
        yield {
            "name": " ".join([caller, request["method"], path, *(body or ())]),
            "in_export": in_export,
            "ranked": "&q=" in path or path.endswith(("/recall", "/search")),
            "request": request,
            "reply": {"status": 401} if caller == "revoked" else reply,
        }


def _about_memories(api, known, days):
    """What a full export carries."""
    ids = known["ids"]
    for name in ("memories", "conflicts", "decisions"):
        yield f"/api/{name}?limit=500"
    yield f"/api/memories?as_of={days[0]}&workflow=ops"
    yield "/api/memories?tag=fact:tier"
    yield "/api/memories?status=held"
    yield "/api/memories?workflow=ops&q=region"
    yield "/api/conflicts?status=open&severity=high"
    yield "/api/decisions?action=undo"
    yield f"/api/conflicts/{ids['open_conflict']}"
    yield f"/api/decisions/{ids['undoable']}"
    yield f"/api/memories/{ids['repeated']}"
    one_of_each_status = {memory["status"]: memory["id"] for memory in api.list("memories")}
    restored = [decision["changes"][0]["memory"] for decision in api.list("decisions", action="restore")]
    for memory in dict.fromkeys([*one_of_each_status.values(), *restored, ids["beaten"], ids["repeated"]]):
        yield f"/api/memories/{memory}/history"
    for fact in known["facts"]:
        yield f"/v1/memory/{fact['holder']}"
        yield f"/v1/memory/{fact['holder']}/history"
    yield f"/v1/memory/{ids['beaten']}/history"
    yield from ["/v1/workflows/crm/eu/memories", "/api/policies", "/v1/policies"]
    yield from ["/api/export/memory.md", "/api/export/memory.md?agent=ann&workflow=launch"]
    yield from (f"/api/reports/conflicts?date={day}" for day in days)
    yield from [
        "/api/scorecard",
        "/api/scorecard/pairs",
        "/api/policies/backtest?policy=timestamp_wins&workflow=launch",
    ]


def _about_the_installation(api, known, days):
    paths = ["keys", "members", "invitations", "admin-events?limit=500", "overview", "schedule"]
    paths += ["notices?status=all&limit=500", f"memories/{known['ids']['beaten']}/readers"]
    for name, part in {"scans": "", "summaries": "", "imports": "/problems", "webhooks": "/deliveries"}.items():
        paths += [name, *(f"{name}/{row['id']}{end}" for row in api.list(name) for end in sorted({"", part}))]
    deliveries = f"webhooks/{known['webhook']['id']}/deliveries"
    paths += [f"{deliveries}/{api.list(deliveries)[-1]['id']}", "v2/agents", "v2/agents/ann"]
    yield from (("admin", f"/api/{path}") for path in paths)
    yield "admin", "/v1/webhooks"
    yield "session", f"{ANN}/conflicts?date={days[1]}"
    yield from (("ann", path) for path in ["/api/conflicts", "/api/notices", "/api/memories?scope=private"])
    yield "executors", "/api/memories?scope=private"
    yield "reviewer", "/api/decisions?actor_kind=person"
    yield from ((caller, "/api/memories") for caller in ("outsider", "revoked"))


def _searches(known, days):
    """Each has room for all that it may find, so that the set does not depend on the ranking."""
    recall = {"query": "when is the deadline?", "agent": "ann", "limit": 100}
    yield "/api/recall", recall
    yield "/api/recall", recall | {"workflow": "ops"}
    yield "/api/recall", recall | {"as_of": known["earlier"]}
    yield "/api/recall", {"as_of": days[0], "workflow": "launch"} | recall
    search = {"query": "which tier is it?", "agentId": "crm-bot", "workflowId": "crm/eu", "topK": 50}
    yield "/v1/memory/search", search
    yield "/v1/memory/search", search | {"atTime": known["earlier"]}
    yield "/v1/memory/batch/search", {"searches": [search | {"scope": "private"}]}
    yield "/api/check", {"content": "the region is Lima", "agent": "ann", "workflow": "ops"}
    yield "/v1/memory/conflicts", {"content": "the tier is C", "agentId": "ann", "workflowId": "crm/eu"}


def _memanto_searches(days):
    mine = {"tags": ["tools"], "limit": 100}
    yield "recall", mine | {"query": "which editor do I use?"}
    yield "recall/as-of", mine | {"as_of": days[1]}
    yield "recall/changed-since", mine | {"since": days[0]}
    yield "recall/recent", mine
