"""AgentMem's four policies, with its own client at one end and a real receiver at the other."""

import hmac

import httpx
import pytest
import standardwebhooks

from tests.support.receiver import deliver_due

EVENTS = ["memory.conflict_detected", "memory.conflict_blocked", "memory.superseded", "memory.written"]


@pytest.fixture
def webhook(v1, receiver):
    return v1("POST", "webhooks", {"url": receiver.url, "events": EVENTS}, status=201)


@pytest.fixture
def friday(store):
    return store.write("deadline is Friday", "planner-bot", scope="team", role="planner")["writeId"]


def refusal(store, content, agent, **fields):
    with pytest.raises(httpx.HTTPStatusError) as raised:
        store.write(content, agent, scope="team", **fields)
    assert raised.value.response.status_code == 409
    return raised.value.response.json()


def recalled(store):
    return sorted(hit.content for hit in store.search("when is the deadline?", "reader"))


def test_ignore_is_the_default_and_keeps_both_without_a_check(friday, store, webhook, receiver, judge):
    assert store.write("deadline is Monday", "executor-bot", scope="team")["conflictsChecked"] is False
    deliver_due()
    assert recalled(store) == ["deadline is Friday", "deadline is Monday"]
    assert (judge.calls, receiver.events) == ([], ["memory.written"])


def test_planner_wins_blocks_an_executor_and_lets_a_planner_through(friday, store, v1, webhook, receiver):
    v1("PUT", "policies", {"policy": "planner_wins"})
    body = refusal(store, "deadline is Monday", "executor-bot", role="executor")
    assert (body["policy"], body["conflicts"][0]["memoryId"], body["webhookFired"]) == ("planner_wins", friday, True)
    store.write("deadline is Monday", "other-planner", scope="team", role="planner")
    deliver_due()
    assert recalled(store) == ["deadline is Friday", "deadline is Monday"]
    assert receiver.events == ["memory.conflict_blocked", "memory.written"]
    [blocked] = receiver.payloads("memory.conflict_blocked")
    assert (blocked["agentId"], blocked["conflicts"]) == ("executor-bot", body["conflicts"])


def test_timestamp_wins_soft_deletes_and_links_the_old_memory(friday, store, v1, webhook, receiver):
    v1("PUT", "policies", {"policy": "timestamp_wins", "webhookUrl": receiver.url})
    monday = store.write("deadline is Monday", "executor-bot", scope="team")["writeId"]
    deliver_due()
    assert recalled(store) == ["deadline is Monday"]
    assert receiver.events == ["memory.written", "memory.superseded"]
    [superseded] = receiver.payloads("memory.superseded")
    assert (superseded["agentId"], superseded["supersededIds"]) == ("executor-bot", [friday])

    v1("GET", f"memory/{friday}", status=404)
    old, new = v1("GET", f"memory/{friday}/history"), v1("GET", f"memory/{monday}/history")
    assert (old["memory"]["superseded_by"], old["memory"]["deleted_at"]) == (monday, new["memory"]["created_at"])
    assert (old["supersededBy"], old["supersedes"]) == (new["memory"], [])
    assert (new["supersededBy"], new["supersedes"], new["memory"]["deleted_at"]) == (None, [old["memory"]], None)


def test_human_in_loop_blocks_and_notifies_by_both_paths(friday, store, v1, api, webhook, receiver, start_receiver):
    direct = start_receiver()
    v1("PUT", "policies", {"policy": "human_in_loop", "webhookUrl": direct.url})
    body = refusal(store, "deadline is Monday", "executor-bot")
    [conflict] = api.open_conflicts()
    assert body == {
        "error": "Write blocked by conflict resolution policy",
        "policy": "human_in_loop",
        "conflicts": [
            {
                "memoryId": friday,
                "content": "deadline is Friday",
                "agentId": "planner-bot",
                "severity": "high",
                "description": "“Friday” became “Monday”.",
                "conflictId": conflict["id"],
                "reviewUrl": conflict["review_url"],
            }
        ],
        "webhookFired": True,
    }
    deliver_due()
    assert receiver.events == ["memory.conflict_detected", "memory.conflict_blocked"]
    [detected] = direct.payloads("memory.conflict_detected")
    assert detected == receiver.requests[0].json["payload"]
    assert (detected["conflicts"], detected["blockedContent"]) == (body["conflicts"], "deadline is Monday")

    request = receiver.requests[0]
    digest = hmac.new(webhook["secret"].encode(), request.body, "sha256").hexdigest()
    assert request.headers["X-DinoMem-Signature"] == f"sha256={digest}"
    assert standardwebhooks.Webhook(webhook["secret"]).verify(request.body, dict(request.headers)) == request.json

    assert recalled(store) == ["deadline is Friday"]
    api.resolve(conflict, "keep_new")
    assert recalled(store) == ["deadline is Monday"]
    assert [listed["id"] for listed in v1("GET", "webhooks")["webhooks"]] == [webhook["id"]]


def test_a_workflows_policy_takes_precedence_until_it_is_deleted(v1):
    v1("PUT", "policies", {"policy": "human_in_loop"})
    v1("PUT", "policies", {"policy": "ignore", "workflowId": "wf-123"})
    policy = v1("PUT", "policies", {"policy": "timestamp_wins", "workflowId": "wf-123", "webhookUrl": None})
    assert policy.keys() == {"id", "workflow_id", "policy", "webhook_url", "created_at"}
    listed = [(row["workflow_id"], row["policy"], row["webhook_url"]) for row in v1("GET", "policies")["policies"]]
    assert listed == [(None, "human_in_loop", None), ("wf-123", "timestamp_wins", None)]

    v1.write("deadline is Friday", workflowId="wf-123")
    v1.write("deadline is Monday", workflowId="wf-123")
    v1("DELETE", f"policies/{policy['id']}", status=204)
    assert v1.write("deadline is Sunday", workflowId="wf-123", status=409)["webhookFired"] is False


def test_a_medium_conflict_is_kept_for_inspection_and_does_not_block(v1, api):
    v1("PUT", "policies", {"policy": "human_in_loop"})
    v1.write("deadline is Friday")
    assert v1.write("deadline is maybe Monday")["conflictsChecked"] is True
    assert [conflict["severity"] for conflict in api.open_conflicts()] == ["medium"]
