"""One-time links, which stand in for a mail server: to set up, to sign in, to join and to reset a password."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.actors import Actor, ActorKind
from accounts.models import Link, Membership, Organisation, Role, User
from accounts.services.access import lock_access, lock_account, lock_as_admin, require_same_password
from accounts.services.audit import audit
from accounts.services.members import member_with_email
from accounts.services.organisations import create_organisation
from accounts.services.passwords import check_password, drop_password, set_password
from accounts.tokens import digest_of, new_token
from common.errors import Forbidden, Invalid, NotFound, WrongState
from common.links import public_url
from common.lookups import find

LIFETIMES = {
    Link.Purpose.SET_UP: timedelta(days=1),
    Link.Purpose.SIGN_IN: timedelta(hours=12),
    Link.Purpose.INVITE: timedelta(days=7),
}
SPENT = "This link has expired, was already used or was cancelled. Sign in as usual, or ask an admin for a new link."


def needs_set_up() -> bool:
    return not Membership.objects.filter(role=Role.ADMIN, organisation__is_demo=False).exists()


def issue_set_up_link() -> str:
    return _issue(Link.Purpose.SET_UP, email="", from_operator=True)


def issue_sign_in_link(member: Membership) -> str:
    return _issue(
        Link.Purpose.SIGN_IN,
        organisation=member.organisation,
        email=member.user.email,
        member=member,
        from_operator=True,
    )


@transaction.atomic
def invite(*, actor: Actor, email: str, role: str = "", reset: bool = False) -> str:
    """A link to join as `role` or, for a member, only to reset their sign-in. With `reset`, it must be the latter."""
    lock_as_admin(actor, "invite members")
    email = email.strip().lower()
    try:
        validate_email(email)
    except ValidationError:
        raise Invalid.field("email", "Enter a valid email address.") from None
    member = member_with_email(actor, email)
    if reset and not member:
        raise WrongState(f"{email} is no longer a member, or never was.")
    role = member.role if member else role or Role.REVIEWER
    audit(actor, "member.invited", f"Made a {'reset ' if member else ''}link for {email} as {role}.")
    return _issue(
        Link.Purpose.INVITE,
        organisation=actor.organisation,
        email=email,
        role=role,
        member=member,
        made_by=actor.organisation.memberships.get(user=actor.user) if actor.user else None,
        made_by_key=actor.key,
        from_operator=actor.kind == ActorKind.SYSTEM,
    )


def list_invitations(actor: Actor) -> QuerySet[Link]:
    actor.require_admin("invite members")
    return Link.objects.invitations().filter(organisation=actor.organisation).order_by("email")


@transaction.atomic
def cancel_invitation(*, actor: Actor, link_id: UUID | str) -> None:
    lock_as_admin(actor, "invite members")
    link = find(list_invitations(actor), link_id)
    audit(actor, "member.invitation_cancelled", f"Cancelled the link for {link.email}.")
    link.delete()


def open_link(token: str, purpose: Link.Purpose) -> Link:
    link = Link.objects.usable().filter(digest=digest_of(token), purpose=purpose).first()
    if not link or (purpose == Link.Purpose.SET_UP and not needs_set_up()):
        raise NotFound(SPENT)
    return link


def may_reset_account(link: Link) -> bool:
    """One organisation's admin must not be able to take over an account that reaches another organisation."""
    return link.from_operator or not is_member_elsewhere(link.email, link.organisation)


def is_member_elsewhere(email: str, organisation: Organisation | None) -> bool:
    return Membership.objects.filter(user__email=email).exclude(organisation=organisation).exists()


@transaction.atomic
def redeem_sign_in(link: Link) -> Membership:
    _spend(link)
    return Membership.objects.get(organisation=link.organisation, user__email=link.email)


@transaction.atomic
def redeem_invitation(link: Link, *, new_password: str | None) -> Membership:
    """Without `new_password`, the caller has already checked whose account it is."""
    _spend(link)
    user = lock_account(link.email)
    if new_password and not may_reset_account(link):
        raise WrongState("This account has just joined another organisation. Open the link again.")
    return _admit(link, set_password(email=link.email, password=new_password) if new_password else user)


def redeem_with_password(link: Link, *, password: str, address: str) -> Membership:
    """For an account that the link may not reset, so its present password is needed."""
    checked = check_password(email=link.email, password=password, address=address)
    with transaction.atomic():
        member = redeem_invitation(link, new_password=None)
        require_same_password(checked)
        return member


@transaction.atomic
def redeem_without_password(link: Link) -> Membership:
    """The operator's way in while passwords are off. An admin's link would be a way around the identity provider."""
    if settings.PASSWORDS or not link.from_operator:
        raise Forbidden("This link does not sign in by itself. Open it again.")
    _spend(link)
    user = lock_account(link.email)
    if not link.member:  # Whoever chose its password elsewhere must not come along.
        drop_password(user)
    return _admit(link, user)


@transaction.atomic
def redeem_set_up(link: Link, *, organisation: str, email: str, password: str | None = None) -> Membership:
    _spend(link)
    return create_organisation(name=organisation).memberships.create(
        user=set_password(email=email, password=password), role=Role.ADMIN
    )


def _issue(purpose: Link.Purpose, **fields: Any) -> str:
    # A new link replaces the unused ones for the same person.
    Link.objects.filter(purpose=purpose, email=fields["email"], organisation=fields.get("organisation")).delete()
    token = new_token()
    expires_at = timezone.now() + LIFETIMES[purpose]
    Link.objects.create(purpose=purpose, digest=digest_of(token), expires_at=expires_at, **fields)
    return public_url(f"link-{purpose}", token)


def _admit(link: Link, user: User) -> Membership:
    member, joined = Membership.objects.get_or_create(
        organisation=link.organisation, user=user, defaults={"role": link.role}
    )
    if joined:
        audit(Actor.for_member(member), "member.joined", f"{user.email} joined as {link.role}.")
    else:
        audit(Actor.for_member(member), "member.link_used", f"{user.email} used a link, as {member.role}.")
    return member


def _spend(link: Link) -> None:
    if link.organisation:
        lock_access(link.organisation)
        lock_account(link.email)  # Before the link's row, which a change of password takes after the account's.
    deleted, _ = Link.objects.usable().filter(pk=link.pk).delete()
    if not deleted:
        raise NotFound(SPENT)
