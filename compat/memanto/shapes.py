"""Tiebreak's rows as Memanto's objects."""

from collections.abc import Collection
from datetime import datetime
from typing import Any
from uuid import UUID

from django.utils import timezone

from compat.memanto.models import Agent, Session
from memories.models import Action, Change, Memory, Status

TITLE_LENGTH = 50


def agent_object(agent: Agent, *, memory_count: int) -> dict[str, Any]:
    return {
        "agent_id": agent.name,
        "namespace": agent.namespace,
        "pattern": agent.pattern,
        "description": agent.description or None,
        "created_at": agent.created_at,
        "last_session": agent.last_session_at,
        "memory_count": memory_count,
        "session_count": agent.session_count,
        "status": "ready",
    }


def session_object(session: Session, token: str) -> dict[str, Any]:
    return {
        "session_id": session.public_id,
        "session_token": token,
        "agent_id": session.agent.name,
        "namespace": session.agent.namespace,
        "started_at": session.started_at,
        "expires_at": session.expires_at,
        "pattern": session.agent.pattern,
        "status": "active",
        "metadata": None,
    }


def memory_object(memory: Memory) -> dict[str, Any]:
    """As it is shown while active."""
    opening = memory.content if len(memory.content) <= TITLE_LENGTH else f"{memory.content[:TITLE_LENGTH]}..."
    title = " ".join(opening.splitlines())
    tags = [f"Tags: {', '.join(memory.tags)}"] if memory.tags else []
    return {
        "id": memory.pk,
        "title": title,
        "content": memory.content,
        "text": "\n\n".join([f"[{memory.type.upper()}] {title}", memory.content, *tags]),
        "type": memory.type,
        "confidence": memory.confidence,
        "status": Status.ACTIVE,
        "tags": memory.tags,
        "created_at": memory.created_at,
        "updated_at": memory.created_at,
        "expired_at": None,
        "expired_by": None,
        "actor_id": memory.agent,
        "source": memory.source,
        "source_ref": None,
        "agent_id": memory.agent,
        "user_id": memory.user_id or None,
        "score": None,
        "provenance": memory.provenance,
        "change_type": None,
    }


def memory_objects(memories: Collection[Memory]) -> list[dict[str, Any]]:
    expired = expiries(memories)
    return [memory_object(memory) | expired.get(memory.pk, {}) for memory in memories]


def expiries(memories: Collection[Memory]) -> dict[UUID, dict[str, Any]]:
    """When and why, for those of `memories` that have expired."""
    now = timezone.now()
    found = {m.pk: _expiry(m.expires_at, "ttl") for m in memories if m.expires_at and m.expires_at <= now}
    logged = [memory for memory in memories if memory.status == Status.EXPIRED and memory.pk not in found]
    changes = Change.objects.effective().filter(memory__in=logged).select_related("decision__note")
    for change in changes.order_by("decision__number"):
        decision = change.decision
        # Only an expiry's note is sure to be about this one memory, and so safe to show to whoever may read that.
        reason = decision.note_text or "manual" if decision.action == Action.EXPIRE else "conflict-resolution"
        found[change.memory_id] = _expiry(decision.created_at, reason)
    return found


def _expiry(moment: datetime, reason: str) -> dict[str, Any]:
    return {"status": Status.EXPIRED, "expired_at": moment, "expired_by": reason}
