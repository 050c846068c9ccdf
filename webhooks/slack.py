"""Events as Slack messages. Users' text goes only into `plain_text`, where Slack reads no mention, link or markup."""

from collections.abc import Iterator
from typing import Any

from django.template.defaultfilters import pluralize

from webhooks.models import PING, Event

# Slack refuses a message with a field of over 2,000 characters, or with over 50 blocks.
MAX_TEXT = 900
MAX_CONFLICTS = 5

# Slack's error codes that no retry can mend: for every message to that URL, and for the one message.
DEAD_URL_ERRORS = {
    "action_prohibited", "channel_is_archived", "channel_not_found", "invalid_token", "no_active_hooks", "no_service",
    "no_service_id", "no_team", "posting_to_general_channel_denied", "team_disabled", "user_not_found",
}  # fmt: skip
BAD_MESSAGE_ERRORS = {"invalid_blocks", "invalid_blocks_format", "invalid_payload", "no_text", "too_many_attachments"}

Payload = dict[str, Any]
Block = dict[str, Any]


def slack_message(event: str, payload: Payload) -> dict[str, Any]:
    headline = _headline(event, payload)
    return {"text": headline, "blocks": [_markup(f"*{headline}*"), *_details(event, payload)]}


def lasting_error(status: int | None, text: str) -> str:
    """The code in Slack's reply, if it is one that a retry would get again."""
    code = text.strip()
    return code if status in range(400, 500) and code in DEAD_URL_ERRORS | BAD_MESSAGE_ERRORS else ""


def _headline(event: str, payload: Payload) -> str:
    count = payload.get("count", 1)
    if event == PING:
        return "Tiebreak can reach this channel"
    if "scanId" in payload:
        return f"A scan found {count:,} conflict{pluralize(count)} to review"
    if count > 1:
        return f"{count:,} reviews are overdue" if event == Event.REVIEW_OVERDUE else f"{count:,} conflicts need review"
    return str(Event(event).label)


def _details(event: str, payload: Payload) -> Iterator[Block]:
    conflicts = payload.get("conflicts", [])[:MAX_CONFLICTS]
    match event:
        case Event.CONFLICT_DETECTED | Event.CONFLICT_BLOCKED:
            write = {"agentId": payload["agentId"], "content": payload["blockedContent"]}
            for conflict in conflicts:
                yield from _conflict(conflict, {"Stored": conflict, "Blocked": write})
            if not conflicts:
                yield _memories({"Held until it can be checked": write})
        case Event.CONFLICT_OPENED | Event.REVIEW_OVERDUE:
            for conflict in conflicts:
                yield from _conflict(conflict, {"Old": conflict["old"], "New": conflict["new"]})
            if payload["count"] > len(conflicts):
                yield _link(payload["queueUrl"], "Open the queue")
        case Event.CONFLICT_RESOLVED:
            yield _text(f"{payload['decidedBy']['name']} chose {payload['action']}.")
            sides = {"Old": payload["old"], "New": payload["new"], "Replacement": payload["replacement"]}
            yield from _conflict(payload, sides)
        case Event.CORRECTED:
            yield _memories({f"Recalled by {payload['agentId']}": payload["memory"], "Now": payload["replacement"]})
        case Event.RULE_PAUSED:
            yield _text(f"“{payload['rule']}”: {payload['reason']}")
            yield _link(payload["policiesUrl"], "Open the rules")
        case _ if "memoryUrl" in payload:
            yield _text(f"Agent: {payload['agentId']}")
            yield _link(payload["memoryUrl"], "Open the memory")


def _conflict(conflict: Payload, sides: dict[str, Payload | None]) -> Iterator[Block]:
    if conflict["description"]:
        yield _text(conflict["description"])
    if conflict.get("partial"):
        yield _text("Partial: the memory that would lose also states facts that are not in dispute.")
    yield _memories(sides)
    yield _link(conflict["reviewUrl"], "Open the review")


def _memories(memories: dict[str, Payload | None]) -> Block:
    return {"type": "section", "fields": [_memory(label, memory) for label, memory in memories.items() if memory]}


def _memory(label: str, memory: Payload) -> Block:
    author = f", by {memory['agentId']}" if "agentId" in memory else ""
    return _plain(f"{label}{author}:\n{memory['content'] or '(erased)'}")


def _text(text: str) -> Block:
    return {"type": "section", "text": _plain(text)}


def _plain(text: str) -> Block:
    return {"type": "plain_text", "emoji": False, "text": text if len(text) <= MAX_TEXT else text[:MAX_TEXT] + "…"}


def _link(url: str, label: str) -> Block:
    return _markup(f"<{url}|{label}>")


def _markup(text: str) -> Block:
    return {"type": "section", "text": {"type": "mrkdwn", "text": text}}
