"""One-time links, which stand in for a mail server: to set up, to sign in, to join and to reset a password."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.actors import Actor, ActorKind
from accounts.models import Link, Membership, Role, User
from accounts.services.audit import audit
from accounts.services.organisations import create_organisation
from accounts.services.passwords import set_password
from accounts.tokens import digest_of, new_token
from common.errors import Invalid, NotFound
from common.links import public_url
from common.lookups import find

LIFETIMES = {
    Link.Purpose.SET_UP: timedelta(days=1),
    Link.Purpose.SIGN_IN: timedelta(hours=12),
    Link.Purpose.INVITE: timedelta(days=7),
}
SPENT = "This link has expired or was already used. Sign in with your password, or ask an admin for a new link."


def needs_set_up() -> bool:
    return not Membership.objects.filter(role=Role.ADMIN, organisation__is_demo=False).exists()


def issue_set_up_link() -> str:
    return _issue(Link.Purpose.SET_UP, email="")


def issue_sign_in_link(member: Membership) -> str:
    return _issue(Link.Purpose.SIGN_IN, organisation=member.organisation, email=member.user.email)


@transaction.atomic
def invite(*, actor: Actor, email: str, role: str = "") -> str:
    """A link to join the organisation or, for a member, to choose a new password."""
    actor.require_admin("invite members")
    email = email.strip().lower()
    try:
        validate_email(email)
    except ValidationError:
        raise Invalid.field("email", "Enter a valid email address.") from None
    member = actor.organisation.memberships.filter(user__email=email).first()
    role = role or (member.role if member else Role.REVIEWER)
    audit(actor, "member.invited", f"Made a link for {email} as {role}.")
    from_operator = actor.kind == ActorKind.SYSTEM
    return _issue(
        Link.Purpose.INVITE, organisation=actor.organisation, email=email, role=role, from_operator=from_operator
    )


def list_invitations(actor: Actor) -> QuerySet[Link]:
    actor.require_admin("invite members")
    return actor.organisation.links.filter(purpose=Link.Purpose.INVITE, expires_at__gt=timezone.now()).order_by("email")


@transaction.atomic
def cancel_invitation(*, actor: Actor, link_id: UUID | str) -> None:
    link = find(list_invitations(actor), link_id)
    audit(actor, "member.invitation_cancelled", f"Cancelled the link for {link.email}.")
    link.delete()


def open_link(token: str, purpose: Link.Purpose) -> Link:
    link = Link.objects.filter(digest=digest_of(token), purpose=purpose, expires_at__gt=timezone.now()).first()
    if not link or (purpose == Link.Purpose.SET_UP and not needs_set_up()):
        raise NotFound(SPENT)
    return link


def may_set_password(link: Link) -> bool:
    """One organisation's admin must not be able to take over an account that reaches another organisation."""
    elsewhere = Membership.objects.filter(user__email=link.email).exclude(organisation=link.organisation)
    return link.from_operator or not elsewhere.exists()


@transaction.atomic
def redeem_sign_in(link: Link) -> Membership:
    _spend(link)
    return Membership.objects.get(organisation=link.organisation, user__email=link.email)


@transaction.atomic
def redeem_invitation(link: Link, *, new_password: str | None) -> Membership:
    """Without `new_password`, the caller has already checked the account's present one."""
    _spend(link)
    user = set_password(email=link.email, password=new_password) if new_password else User.objects.get(email=link.email)
    member, joined = Membership.objects.update_or_create(
        organisation=link.organisation, user=user, defaults={"role": link.role}
    )
    if joined:
        audit(Actor.for_member(member), "member.joined", f"{user.email} joined as {link.role}.")
    else:
        audit(Actor.for_member(member), "member.link_used", f"{user.email} used a link, as {link.role}.")
    return member


@transaction.atomic
def redeem_set_up(link: Link, *, organisation: str, email: str, password: str) -> Membership:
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


def _spend(link: Link) -> None:
    deleted, _ = Link.objects.filter(pk=link.pk).delete()
    if not deleted:
        raise NotFound(SPENT)
