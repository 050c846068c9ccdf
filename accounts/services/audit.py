from django.db.models import QuerySet

from accounts.actors import Actor
from accounts.models import AdminEvent


def audit(actor: Actor, action: str, summary: str) -> None:
    """Log an admin change. Call it in the change's own transaction."""
    AdminEvent.objects.create(organisation=actor.organisation, actor_name=actor.name, action=action, summary=summary)


def list_admin_events(actor: Actor) -> QuerySet[AdminEvent]:
    actor.require_admin("read the log of admin changes")
    return actor.organisation.admin_events.order_by("-created_at")
