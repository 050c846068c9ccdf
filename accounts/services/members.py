from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet

from accounts.actors import Actor
from accounts.models import Link, Membership, Role
from accounts.services.access import end_links, lock_account, lock_as_admin
from accounts.services.audit import audit
from accounts.services.keys import revoke_keys_made_by
from common.errors import WrongState
from common.lookups import find


def list_members(actor: Actor) -> QuerySet[Membership]:
    actor.require_admin("manage members")
    return actor.organisation.memberships.select_related("user").order_by("user__email")


def member_with_email(actor: Actor, email: str) -> Membership | None:
    return list_members(actor).filter(user__email=email.strip().lower()).first()


def is_only_admin(member: Membership) -> bool:
    return list(member.organisation.memberships.filter(role=Role.ADMIN)) == [member]


@transaction.atomic
def change_role(*, actor: Actor, member_id: UUID | str, role: str) -> Membership:
    member = _lock_member(actor, member_id, stays_admin=role == Role.ADMIN)
    if member.role != role:
        _end_links_of(member, because=f"the role of {member.user.email} changed")
        audit(actor, "member.role_changed", f"Changed {member.user.email} from {member.role} to {role}.")
        member.role = role
        member.save(update_fields=["role"])
    return member


@transaction.atomic
def remove_member(*, actor: Actor, member_id: UUID | str, revoke_keys: bool = False) -> None:
    """The keys that the member made stay unless `revoke_keys`, since the organisation's agents may depend on them."""
    member = _lock_member(actor, member_id, stays_admin=False)
    if revoke_keys:
        revoke_keys_made_by(actor=actor, user=member.user)
    _end_links_of(member, because=f"{member.user.email} was removed")
    audit(actor, "member.removed", f"Removed {member.user.email}.")
    member.delete()
    if not member.user.memberships.exists():
        member.user.identities.all().delete()  # The account may pass to the address's next holder.


def _lock_member(actor: Actor, member_id: UUID | str, *, stays_admin: bool) -> Membership:
    lock_as_admin(actor, "manage members")
    member = find(list_members(actor), member_id)
    lock_account(member.user.email)
    if not stays_admin and is_only_admin(member):
        raise WrongState(f"{member.user.email} is the only admin. Make someone else an admin first.")
    return member


def _end_links_of(member: Membership, *, because: str) -> None:
    theirs = Q(made_by=member) | Q(email=member.user.email)
    end_links(Link.objects.filter(theirs, organisation=member.organisation), because=because)
