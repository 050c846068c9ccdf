"""The API's choices and outcomes in words, for clients that must start without Django."""

from datetime import UTC, datetime
from typing import Any, Literal

from tiebreak_client.fields import AgentRole as AgentRole
from tiebreak_client.fields import MemoryType as MemoryType
from tiebreak_client.fields import Provenance as Provenance
from tiebreak_client.fields import Scope as Scope
from tiebreak_client.fields import Severity as Severity

PolicyName = Literal["ignore", "flag_for_review", "human_in_loop", "timestamp_wins", "planner_wins"]
Choice = Literal["keep_old", "keep_new", "keep_both", "remove_both", "manual"]

STANDING = {
    "active": "It is stored, and recall returns it.",
    "held": "It is held out of recall until a reviewer decides.",
    "superseded": "Another memory stands in its place, so recall does not return it.",
    "removed": "It was rejected or deleted, so recall does not return it. A reviewer can overturn that.",
    "expired": "It has expired, so recall does not return it.",
    "erased": "Its text was erased.",
}
CHECK_CAVEATS = {
    "skipped": "Under the policy `ignore`, only a scan checks it for conflicts.",
    "pending": "It is still to be checked for conflicts, in the background.",
    "degraded": "A fallback judge checked it, because the usual one failed.",
    "unsupported": "The judge cannot read its language, or refused it, so it was not checked for conflicts.",
}


def is_blocked(write_reply: dict[str, Any]) -> bool:
    return "policy" in write_reply


def rule_behind(write_reply: dict[str, Any]) -> str:
    """The triage rule that decided in the policy's place, if any. An older server names none."""
    decider = write_reply.get("decided_by", {})
    return decider["name"] if decider.get("kind") == "rule" else ""


def standing_of(memory: dict[str, Any]) -> str:
    if memory["status"] == "held" and memory["check"] == "pending":
        return "Its check failed, so it is held out of recall until a retry clears it or a reviewer decides."
    sentences = [STANDING[memory["status"]]]
    if memory["status"] == "active":
        if not _is_true_now(memory):
            sentences = ["It is stored, but it is not valid now, so recall returns it only for a time in its period."]
        if memory["disputed"]:
            sentences.append("It is disputed until a reviewer decides.")
        if caveat := CHECK_CAVEATS.get(memory["check"]):
            sentences.append(caveat)
    return " ".join(sentences)


def _is_true_now(memory: dict[str, Any]) -> bool:
    now, start, end = datetime.now(UTC), memory.get("valid_from"), memory.get("valid_to")
    return (not start or datetime.fromisoformat(start) <= now) and (not end or now < datetime.fromisoformat(end))


def other_side(conflict: dict[str, Any], memory: dict[str, Any]) -> dict[str, Any]:
    return conflict["new"] if conflict["old"]["id"] == memory["id"] else conflict["old"]
