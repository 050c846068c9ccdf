"""Our rows and results in AgentMem's shapes: stored rows are in snake_case, and all else is in camelCase."""

from typing import Any

from django.db.models import F, OuterRef, QuerySet, Subquery

from common.api.fields import Label
from conflicts.services.detection.results import CheckResult, Outcome, WriteResult
from conflicts.services.effects import payloads
from memories.api.replies import BLOCKED_ERROR
from memories.models import Change, CheckState, Memory
from policies.api.policies import PolicySerializer
from webhooks.models import Webhook

Shape = dict[str, Any]


def hit(memory: Memory, score: float) -> Shape:
    return _row(memory) | {"score": score}


def with_deletion_times(memories: QuerySet[Memory]) -> QuerySet[Memory]:
    """What `memory` needs. To AgentMem, every way of leaving use is a soft delete."""
    moves = Change.objects.filter(memory=OuterRef("pk")).exclude(status_before=F("status_after"))
    return memories.annotate(moved_at=Subquery(moves.order_by("-decision__number").values("decision__created_at")[:1]))


def memory(memory: Memory) -> Shape:
    deleted_at = None if memory.is_live else memory.moved_at  # type: ignore[attr-defined]
    return _row(memory) | {
        "expires_at": memory.expires_at,
        "deleted_at": deleted_at,
        "valid_to": memory.valid_to or deleted_at,
        "extracted": False,
        "encrypted": False,
        "status": memory.status,
    }


def write_reply(result: WriteResult) -> Shape:
    if result.outcome == Outcome.BLOCKED:
        return {
            "error": BLOCKED_ERROR,
            "policy": result.policy,
            **({"rule": result.decision.rule} if result.decision.rule else {}),
            "conflicts": payloads.rivals_of(result.memory, result.conflicts),
            "webhookFired": result.webhook_fired,
        }
    if result.is_duplicate:
        return {"writeId": result.memory.pk, "duplicate": True}
    check = result.memory.check_state
    checked = check in (CheckState.DONE, CheckState.DEGRADED)
    return {"writeId": result.memory.pk, "conflictsChecked": checked, "check": check}


def check_reply(result: CheckResult) -> Shape:
    conflicts = [
        payloads.rival(found.other, severity=found.finding.severity, description=found.finding.description)
        for found in result.conflicts
    ]
    return {"conflicts": conflicts, "check": result.check}


class PolicyShape(PolicySerializer):
    workflow = None  # type: ignore[assignment]
    workflow_id = Label(source="workflow")

    class Meta(PolicySerializer.Meta):
        fields = ["id", "workflow_id", "policy", "webhook_url", "created_at"]


def webhook(webhook: Webhook) -> Shape:
    return {
        "id": webhook.pk,
        "url": webhook.masked_url,
        "events": webhook.events,
        "active": webhook.is_active,
        "created_at": webhook.created_at,
    }


def _row(memory: Memory) -> Shape:
    return {
        "id": memory.pk,
        "content": memory.content,
        "agent_id": memory.agent,
        "scope": memory.scope,
        "role": memory.role or None,
        "workflow_id": memory.workflow or None,
        "user_id": memory.user_id or None,
        "created_at": memory.created_at,
        "superseded_by": memory.superseded_by_id,
    }
