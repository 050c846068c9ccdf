"""Whose account an identity from the provider opens, and which invitations it takes up."""

from dataclasses import dataclass
from uuid import UUID

from django.db import IntegrityError, transaction

from accounts.actors import Actor
from accounts.models import Identity, Link, LinkQuerySet, Membership, Organisation, User
from accounts.services.access import end_links, lock_access, lock_account
from accounts.services.audit import audit
from accounts.services.links import may_reset_account, redeem_invitation
from accounts.services.passwords import drop_password, set_password
from common.errors import Forbidden, WrongState


@dataclass(frozen=True)
class Claims:
    """What the provider says of a person."""

    issuer: str
    subject: str
    email: str
    email_verified: bool


@dataclass(frozen=True)
class SignOn:
    user: User
    joined: list[Membership]
    lost_password: bool


def sign_on(*, claims: Claims, invited_to: UUID | str | None = None) -> SignOn:
    """Find or make the person's account. A refusal changes nothing.

    A newcomer takes up every invitation to their address. A member takes up only that of `invited_to`, whose link they
    opened, or any admin on the server could draw them into an organisation.
    """
    try:
        with transaction.atomic():
            return _sign_on(claims, invited_to)
    except IntegrityError:
        raise WrongState("This account was signing in elsewhere at the same moment. Try again.") from None


def _sign_on(claims: Claims, invited_to: UUID | str | None) -> SignOn:
    invitations = _lock_invitations(claims)
    identity = Identity.objects.filter(issuer=claims.issuer, subject=claims.subject).first()
    user = lock_account(identity.user.email if identity else _verified_address(claims))
    is_newcomer, is_replacement = not user.memberships.exists(), False
    if identity:
        _follow_address(user, claims)
    else:
        is_replacement = _unlink_earlier_identity(user, claims, invitations)
        user.identities.create(issuer=claims.issuer, subject=claims.subject)
        _audit_everywhere(user, "member.identity_linked", f"{user.email} began to use single sign-on.")

    to_join = invitations.filter(email=user.email, member=None)
    to_join = to_join if is_newcomer else to_join.filter(organisation__in=[invited_to])
    joined = [redeem_invitation(link, new_password=None) for link in to_join]
    if not user.memberships.exists():
        raise Forbidden(f"{user.email} is not a member of any organisation here. Ask an admin to invite this address.")

    # A password would be a way around the provider, and an admin with a link may have been the one to choose it.
    had_password = user.has_usable_password()
    if is_replacement:
        user = set_password(email=user.email, password=None)  # Which also ends the earlier holder's links.
    elif had_password or is_newcomer:
        drop_password(user)
    return SignOn(user, joined, lost_password=had_password and not is_newcomer)


def _lock_invitations(claims: Claims) -> LinkQuerySet:
    if not claims.email_verified:
        return Link.objects.none()
    waiting = Link.objects.invitations().filter(email=claims.email)
    organisations = list(Organisation.objects.filter(links__in=waiting).order_by("pk"))
    for organisation in organisations:
        lock_access(organisation)
    return waiting.filter(organisation__in=organisations).order_by("created_at")


def _verified_address(claims: Claims) -> str:
    if not claims.email:
        raise Forbidden("The identity provider gave no email address for your account, so no invitation matches it.")
    if not claims.email_verified:
        raise Forbidden(f"The identity provider has not verified {claims.email}. Verify it there, and try again.")
    return claims.email


def _unlink_earlier_identity(user: User, claims: Claims, invitations: LinkQuerySet) -> bool:
    """The address may have passed to someone else, so this takes a link that could reset the password as well."""
    earlier = user.identities.filter(issuer=claims.issuer).first()
    if not earlier:
        return False
    if reset := next(filter(may_reset_account, invitations.exclude(member=None)), None):
        redeem_invitation(reset, new_password=None)
    elif count := user.memberships.count():
        raise Forbidden(
            f"{user.email} signs in here with another account at the identity provider. "
            f"If yours has replaced it, ask {'an admin' if count == 1 else 'the operator'} for a reset link."
        )
    earlier.delete()
    return True


def _follow_address(user: User, claims: Claims) -> None:
    """Take over a changed address, so that invitations reach it and the old one is free for its next holder."""
    if not claims.email_verified or Membership.objects.filter(user__email=claims.email).exists():
        return
    # The log refers to someone who was removed, so their account makes way instead of being deleted.
    if removed := User.objects.filter(email=claims.email).first():
        removed.email = f"removed-{removed.pk.hex[:8]}.{removed.email}"[:254]
        removed.save(update_fields=["email"])
    end_links(Link.objects.filter(member__user=user), because=f"{user.email} has a new address")
    _audit_everywhere(user, "member.address_changed", f"{user.email} is now {claims.email}.")
    user.email = claims.email
    user.save(update_fields=["email"])


def _audit_everywhere(user: User, action: str, summary: str) -> None:
    for member in user.memberships.select_related("organisation"):
        audit(Actor.for_member(member), action, summary)
