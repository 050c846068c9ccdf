from uuid import UUID

from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from accounts.actors import Actor
from accounts.models import Membership, Organisation, Role
from accounts.services.audit import audit
from accounts.services.keys import create_key
from common.errors import Invalid, NotFound, WrongState
from common.lookups import find


def create_organisation(*, name: str, is_demo: bool = False) -> Organisation:
    name = name.strip()
    if not 0 < len(name) <= 100 or not name.isprintable():
        raise Invalid("An organisation's name is one line of 1 to 100 characters.")
    try:
        with transaction.atomic():
            return Organisation.objects.create(name=name, is_demo=is_demo)
    except IntegrityError:
        raise WrongState(f"An organisation named {name} already exists.") from None


@transaction.atomic
def create_organisation_with_key(*, name: str) -> tuple[Organisation, str]:
    organisation = create_organisation(name=name)
    _, secret = create_key(actor=Actor.system(organisation), name="First admin key", role=Role.ADMIN)
    return organisation, secret


def organisation_named(name: str) -> Organisation:
    if organisation := Organisation.objects.filter(name__iexact=name.strip()).first():
        return organisation
    known = ", ".join(Organisation.objects.order_by("name").values_list("name", flat=True)) or "none"
    raise NotFound(f"There is no organisation named {name}. The organisations are: {known}.")


def list_members(actor: Actor) -> QuerySet[Membership]:
    actor.require_admin("manage members")
    return actor.organisation.memberships.select_related("user").order_by("user__email")


@transaction.atomic
def change_role(*, actor: Actor, member_id: UUID | str, role: str) -> Membership:
    member = _lock_member(actor, member_id, stays_admin=role == Role.ADMIN)
    if member.role != role:
        audit(actor, "member.role_changed", f"Changed {member.user.email} from {member.role} to {role}.")
        member.role = role
        member.save(update_fields=["role"])
        _cancel_links(member)
    return member


@transaction.atomic
def remove_member(*, actor: Actor, member_id: UUID | str) -> None:
    member = _lock_member(actor, member_id, stays_admin=False)
    audit(actor, "member.removed", f"Removed {member.user.email}.")
    _cancel_links(member)
    member.delete()


def _lock_member(actor: Actor, member_id: UUID | str, *, stays_admin: bool) -> Membership:
    members = list_members(actor)
    # Locking the admins stops two of them from demoting each other at once.
    admins = list(members.filter(role=Role.ADMIN).select_for_update(of=["self"]))
    member = find(members, member_id)
    if admins == [member] and not stays_admin:
        raise WrongState(f"{member.user.email} is the only admin. Make someone else an admin first.")
    return member


def _cancel_links(member: Membership) -> None:
    """An unused link would bring back the role that it was made with."""
    member.organisation.links.filter(email=member.user.email).delete()
