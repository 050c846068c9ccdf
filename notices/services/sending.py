"""Stores a decision's notices and tells the webhooks, in the decision's transaction."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from uuid import UUID

from memories.models import Decision, Memory, Reading
from notices.models import Notice, NoticeStatus, Reason
from notices.services.contents import NoticeContents, contents_of
from webhooks.models import Event
from webhooks.services import outbox

BATCH = 200


@dataclass(frozen=True)
class News:
    """What a decision did to one memory."""

    memory: Memory
    reason: Reason
    heir_id: UUID | None
    known_to: Collection[str]
    """Agents that need not be told."""


def send(decision: Decision, news: Sequence[News]) -> None:
    """Tell each memory's author and readers. The caller holds the lock. Sending again reaches only new readers."""
    for start in range(0, len(news), BATCH):
        notices = _store(decision, news[start : start + BATCH])
        if notices and Event.CORRECTED in outbox.events_listened_for(decision.organisation):
            outbox.emit_all(decision.organisation, [_message(each) for each in contents_of(notices)])


def _store(decision: Decision, news: Sequence[News]) -> list[Notice]:
    audiences = {item.memory.pk: {item.memory.agent} for item in news}
    notices = Notice.objects.filter(memory__in=audiences)
    earlier = notices.exclude(decision=decision)
    readers = Reading.objects.filter(memory__in=audiences).values_list("memory", "agent")
    # Whoever heard of an earlier change hears of this one, even if the reading has since been swept away.
    for memory_id, agent in readers.union(earlier.values_list("memory", "agent")):
        audiences[memory_id].add(agent)
    for memory_id, agent in notices.filter(decision=decision).values_list("memory", "agent"):
        audiences[memory_id].discard(agent)

    earlier.unacknowledged().update(status=NoticeStatus.OUTDATED)
    return Notice.objects.bulk_create(
        (
            Notice(
                organisation_id=decision.organisation_id,
                agent=agent,
                memory=item.memory,
                decision=decision,
                reason=item.reason,
                heir_id=item.heir_id,
            )
            for item in news
            for agent in sorted(audiences[item.memory.pk].difference(item.known_to))
        ),
        batch_size=1000,
    )


def _message(contents: NoticeContents) -> outbox.Message:
    notice, replacement = contents.notice, contents.replacement
    payload = {
        "noticeId": notice.pk,
        "agentId": notice.agent,
        "userId": notice.memory.user_id or None,
        "reason": notice.reason,
        "memory": _quote(contents.memory),
        "replacement": _quote(replacement) if replacement else None,
    }
    quoted = [memory.pk for memory in (contents.memory, replacement) if memory]
    return outbox.Message(Event.CORRECTED, payload, quoted)


def _quote(memory: Memory) -> dict[str, object]:
    return {"memoryId": memory.pk, "content": memory.content}
