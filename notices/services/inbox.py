"""Reading and acknowledging notices."""

from collections.abc import Collection, Sequence
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from accounts.actors import Actor
from common.errors import NotFound
from memories.services import decision_log, readings
from notices.models import Notice, NoticeStatus
from notices.services.contents import NoticeContents, contents_of


def addressee(actor: Actor, agent: str) -> Actor:
    """The actor as the agent whose notices are asked for. Staff may name none, to take in everyone's."""
    return actor.as_agent(agent) if agent or actor.is_agent else actor


def list_notices(actor: Actor) -> QuerySet[Notice]:
    return Notice.objects.visible_to(actor).select_related("memory", "decision").order_by("-created_at", "pk")


def hand_over(notices: Sequence[Notice], *, actor: Actor) -> list[NoticeContents]:
    """The notices' contents. The agent becomes a reader of each replacement, to hear when that changes in turn."""
    contents = contents_of(notices, actor=actor)
    readings.record([c.replacement for c in contents if c.replacement and not c.stands_itself], actor=actor)
    return contents


def acknowledge(*, actor: Actor, ids: Collection[UUID]) -> int:
    """Returns how many were waiting. One that is outdated or already acknowledged stays as it is."""
    actor.require_writer("acknowledge notices")
    notices = Notice.objects.visible_to(actor).filter(pk__in=ids)
    if unknown := set(ids).difference(notices.values_list("pk", flat=True)):
        raise NotFound(f"There is no notice with the id {min(unknown)}.")
    # A decision updates many notices too, in an order of its own. Taking turns rules out a deadlock.
    with decision_log.locked(actor.organisation):
        return notices.unacknowledged().update(status=NoticeStatus.ACKNOWLEDGED, acknowledged_at=timezone.now())
