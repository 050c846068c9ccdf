"""The request bodies that /api/docs offers to send. Left to itself, it would fill every optional key with nonsense."""

from typing import Any

WRITE = {"content": "The launch is on 2 April.", "agent": "planner", "workflow": "launch"}
EXAMPLES: dict[str, dict[str, Any]] = {
    "Acknowledge": {"ids": ["NOTICE_ID"]},
    "Batch": {"memories": [WRITE, WRITE | {"content": "The venue holds 200 people."}]},
    "Bulk": {"ids": ["CONFLICT_ID"], "action": "recommended", "preview": True},
    "Correction": {"content": "The launch is on 9 April."},
    "Coverage": {"workflow": "launch"},
    "CreateKey": {"name": "The planner's key", "role": "agent", "agent": "planner"},
    "CreateWebhook": {"url": "https://receiver.example/tiebreak", "events": ["memory.conflict_opened"]},
    "DraftRule": {"when": {"same_agent": True}, "then": "keep_new"},
    "Invite": {"email": "reviewer@example.com", "role": "reviewer"},
    "KeepOne": {"keep": "MEMORY_ID", "retire": ["OTHER_MEMORY_ID"]},
    "NewScan": {"all": True},
    "Note": {"note": "Checked with the customer."},
    "OrganisationName": {"name": "Support team"},
    "PatchedOrganisationName": {"name": "Platform team"},
    "PatchedRole": {"role": "reviewer"},
    "PatchedRuleInput": {"active": False},
    "PatchedUpdateWebhook": {"active": False},
    "Recall": {"query": "When is the launch?", "agent": "planner"},
    "Resolve": {"action": "keep_new"},
    "RollBack": {"agent": "planner", "preview": True},
    "RuleInput": {"name": "An agent's own updates", "when": {"same_agent": True}, "then": "keep_new"},
    "Schedule": {"enabled": True, "time": "23:55", "time_zone": "Europe/Berlin"},
    "SetPolicy": {"policy": "flag_for_review", "workflow": "launch"},
    "SplitOff": {"memories": ["MEMORY_ID"]},
    "SpotCheck": {"agreed": True},
    "User": {"user_id": "USER_ID"},
    "Write": WRITE,
}


def add_examples(result: dict[str, Any], **context: Any) -> dict[str, Any]:
    for name, example in EXAMPLES.items():
        result["components"]["schemas"][f"{name}Request"]["example"] = example
    return result
