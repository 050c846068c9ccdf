from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.actors import Actor
from accounts.models import ApiKey, Role
from accounts.services.audit import audit
from accounts.tokens import digest_of, new_token
from common.errors import Invalid
from common.lookups import find

# Recording every use would turn each read into a write.
LAST_USED_PRECISION = timedelta(minutes=1)


def list_keys(actor: Actor) -> QuerySet[ApiKey]:
    actor.require_admin("manage API keys")
    return actor.organisation.keys.order_by("-revoked_at", "-created_at")


@transaction.atomic
def create_key(*, actor: Actor, name: str, role: str, agent: str = "", agent_role: str = "") -> tuple[ApiKey, str]:
    """The key and its secret, which cannot be read again."""
    actor.require_admin("manage API keys")
    if role != Role.AGENT and (agent or agent_role):
        raise Invalid.field("role", "Only an agent key can be pinned to an agent or a role.")
    secret = new_token("tb_")
    key = actor.organisation.keys.create(
        name=name, role=role, agent=agent, agent_role=agent_role, prefix=secret[:9], digest=digest_of(secret)
    )
    audit(actor, "key.created", f"Created the {role} key “{name}”.")
    return key, secret


@transaction.atomic
def revoke_key(*, actor: Actor, key_id: UUID | str) -> ApiKey:
    key = find(list_keys(actor).select_for_update(), key_id)
    if not key.revoked_at:
        key.revoked_at = timezone.now()
        key.save(update_fields=["revoked_at"])
        audit(actor, "key.revoked", f"Revoked the {key.role} key “{key.name}”.")
    return key


def authenticate_key(secret: str) -> ApiKey | None:
    key = ApiKey.objects.select_related("organisation").filter(digest=digest_of(secret), revoked_at=None).first()
    now = timezone.now()
    if key and (not key.last_used_at or now - key.last_used_at > LAST_USED_PRECISION):
        ApiKey.objects.filter(pk=key.pk).update(last_used_at=now)
    return key
