"""The payload of each webhook event. AgentMem's keys keep their meaning, and ours stand beside them."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from common.links import public_url
from conflicts.models import Choice, Conflict, Ruling
from memories.models import Decision, Memory
from policies.models import TriageRule
from webhooks.models import Event
from webhooks.services.outbox import Message

MAX_LISTED = 20

Payload = dict[str, Any]


def rival(other: Memory, *, severity: str, description: str) -> Payload:
    """AgentMem's shape of a conflict, which describes the memory that a write ran into."""
    return _memory(other) | {"severity": severity, "description": description}


def rivals_of(write: Memory, conflicts: Sequence[Conflict]) -> list[Payload]:
    return [
        rival(conflict.other_side(write), severity=conflict.severity, description=conflict.description)
        | review_link(conflict)
        | _extents(write, conflict)
        for conflict in conflicts
    ]


def review_link(conflict: Conflict | None) -> Payload:
    if not conflict:
        return {"conflictId": None, "reviewUrl": None}
    return {"conflictId": conflict.pk, "reviewUrl": public_url("review", conflict.pk)}


def blocked(event: Event, write: Memory, conflicts: Sequence[Conflict], *, policy: str, rule: str) -> Message:
    payload = {
        "conflicts": rivals_of(write, conflicts),
        "agentId": write.agent,
        "policy": policy,
        "rule": rule or None,
        "workflowId": write.workflow or None,
        "userId": write.user_id or None,
        "writeId": write.pk,
        "blockedContent": write.content,
        **review_link(conflicts[0] if conflicts else None),
    }
    return Message(event, payload, [write.pk, *_sides(conflicts)])


def reviews(event: Event, conflicts: Sequence[Conflict], *, count: int, **more: Any) -> Message:
    """One message for `count` conflicts, which lists the first few."""
    listed = conflicts[:MAX_LISTED]
    payload = {
        "count": count,
        "conflicts": [_conflict(conflict) for conflict in listed],
        "queueUrl": public_url("queue"),
        **review_link(listed[0] if listed else None),
        **more,
    }
    return Message(event, payload, _sides(listed))


def resolved(ruling: Ruling, decision: Decision) -> Message:
    conflict = ruling.conflict
    replacement = conflict.old.superseded_by if ruling.choice == Choice.MANUAL else None
    payload = _conflict(conflict) | {
        "action": ruling.choice,
        "replacement": _memory(replacement) if replacement else None,
        "decisionId": decision.pk,
        "changedAt": conflict.changed_at,
        "decidedBy": {"kind": decision.actor_kind, "name": decision.actor_name},
        "rule": ruling.rule.name if ruling.rule else None,
    }
    return Message(Event.CONFLICT_RESOLVED, payload, [*_sides([conflict]), *([replacement.pk] if replacement else [])])


def written(memory: Memory, decision: Decision) -> Message:
    payload = {"writeId": memory.pk, "scope": memory.scope, "status": memory.status, "encrypted": False}
    return Message(Event.WRITTEN, payload | _change(memory, decision), _if_about_a_user(memory))


def superseded(memory_ids: list[UUID], successor: Memory, decision: Decision) -> Message:
    payload = {"supersededIds": memory_ids, "supersededBy": successor.pk}
    return Message(Event.SUPERSEDED, payload | _change(successor, decision), _if_about_a_user(successor))


def retired(event: Event, memory: Memory, decision: Decision) -> Message:
    return Message(event, {"memoryId": memory.pk} | _change(memory, decision), _if_about_a_user(memory))


def rule_paused(rule: TriageRule) -> Message:
    payload = {"ruleId": rule.pk, "rule": rule.name, "reason": rule.pause_reason}
    return Message(Event.RULE_PAUSED, payload | {"policiesUrl": public_url("policies")})


def _extents(write: Memory, conflict: Conflict) -> Payload:
    """The keys that describe a partial conflict. A whole one gets none, and so keeps AgentMem's shape."""
    if not (conflict.old_says_more or conflict.new_says_more):
        return {}
    spans = {"span": conflict.span_of(conflict.other_side(write)), "blockedSpan": conflict.span_of(write)}
    return {"partial": conflict.advice.partial, **spans}


def _if_about_a_user(memory: Memory) -> list[UUID]:
    """A payload that names the user counts as quoting the memory, so that erasure finds it."""
    return [memory.pk] if memory.user_id else []


def _change(memory: Memory, decision: Decision) -> Payload:
    return {
        "agentId": memory.agent,
        "workflowId": memory.workflow or None,
        "userId": memory.user_id or None,
        "memoryUrl": public_url("memory", memory.pk),
        "decisionId": decision.pk,
        "cause": decision.action,
    }


def _conflict(conflict: Conflict) -> Payload:
    return review_link(conflict) | {
        "kind": conflict.kind,
        "severity": conflict.severity,
        "title": conflict.title,
        "description": conflict.description,
        "partial": conflict.advice.partial,
        "oldSpan": conflict.old_span,
        "newSpan": conflict.new_span,
        "workflowId": conflict.workflow or None,
        "userId": conflict.new.user_id or None,
        "old": _memory(conflict.old),
        "new": _memory(conflict.new),
    }


def _memory(memory: Memory) -> Payload:
    return {"memoryId": memory.pk, "content": memory.content, "agentId": memory.agent}


def _sides(conflicts: Sequence[Conflict]) -> list[UUID]:
    return [side.pk for conflict in conflicts for side in conflict.sides]
