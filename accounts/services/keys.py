from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.actors import Actor
from accounts.models import ApiKey, Link, Role, User
from accounts.services.access import end_links, lock_as_admin
from accounts.services.audit import audit
from accounts.tokens import digest_of, new_token
from common.errors import Invalid
from common.lookups import find

# Recording every use would turn each read into a write.
LAST_USED_PRECISION = timedelta(minutes=1)


def list_keys(actor: Actor) -> QuerySet[ApiKey]:
    actor.require_admin("manage API keys")
    return actor.organisation.keys.select_related("created_by").order_by("-revoked_at", "-created_at")


def live_keys_made_by(actor: Actor, user: User | None) -> QuerySet[ApiKey]:
    """A member's unrevoked keys, with those that they made in turn. For None, the keys that name no member."""
    return list_keys(actor).filter(created_by=user, revoked_at=None)


@transaction.atomic
def create_key(
    *, actor: Actor, name: str, role: str, agent: str = "", agent_role: str = "", workflow: str = "", user_id: str = ""
) -> tuple[ApiKey, str]:
    """The key and its secret, which cannot be read again."""
    lock_as_admin(actor, "manage API keys")
    if role != Role.AGENT and (agent or agent_role or workflow or user_id):
        raise Invalid.field("role", "Only an agent key can be pinned to an agent, a role, a workflow or a user.")
    secret = new_token("tb_")
    key = actor.organisation.keys.create(
        name=name,
        role=role,
        agent=agent,
        agent_role=agent_role,
        workflow=workflow,
        user_id=user_id,
        prefix=secret[:9],
        digest=digest_of(secret),
        created_by=actor.key.created_by if actor.key else actor.user,
    )
    audit(actor, "key.created", f"Created the {role} key “{key.name_for_logs}”.")
    return key, secret


@transaction.atomic
def revoke_key(*, actor: Actor, key_id: UUID | str) -> ApiKey:
    lock_as_admin(actor, "manage API keys")
    key = find(list_keys(actor), key_id)
    if not key.revoked_at:
        _revoke(actor, key)
    return key


@transaction.atomic
def revoke_keys_made_by(*, actor: Actor, user: User) -> None:
    # One check serves for all, as the caller's own key may be among them.
    lock_as_admin(actor, "manage API keys")
    for key in live_keys_made_by(actor, user):
        _revoke(actor, key)


def revoke_keys_pinned_to(*, actor: Actor, user_id: str) -> None:
    """Revoke an end user's keys, and forget whom they were for. The caller has opened a transaction."""
    pinned = actor.organisation.keys.filter(user_id=user_id)
    for key in pinned.select_for_update(no_key=True):
        if not key.revoked_at:
            _revoke(actor, key)
        pinned.filter(pk=key.pk).update(user_id="", name=key.name_for_logs)


def authenticate_key(secret: str) -> ApiKey | None:
    key = ApiKey.objects.select_related("organisation").filter(digest=digest_of(secret), revoked_at=None).first()
    now = timezone.now()
    if key and (not key.last_used_at or now - key.last_used_at > LAST_USED_PRECISION):
        ApiKey.objects.filter(pk=key.pk).update(last_used_at=now)
    return key


def _revoke(actor: Actor, key: ApiKey) -> None:
    end_links(Link.objects.filter(made_by_key=key), because=f"the key “{key.name_for_logs}” was revoked")
    key.revoked_at = timezone.now()
    key.save(update_fields=["revoked_at"])
    audit(actor, "key.revoked", f"Revoked the {key.role} key “{key.name_for_logs}”.")
