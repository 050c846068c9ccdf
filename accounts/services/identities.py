"""Whose account an identity from the provider opens, and which invitations it takes up."""

from dataclasses import dataclass

from django.db import IntegrityError, transaction

from accounts.actors import Actor
from accounts.models import Identity, Link, LinkQuerySet, Membership, Organisation, User
from accounts.services.access import end_links, lock_access
from accounts.services.audit import audit
from accounts.services.links import may_reset_account, redeem_invitation
from accounts.services.passwords import set_password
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


def sign_on(*, claims: Claims) -> SignOn:
    """Find or make the person's account, and take up its invitations. A refusal changes nothing."""
    try:
        with transaction.atomic():
            return _sign_on(claims)
    except IntegrityError:
        raise WrongState("This account was signing in elsewhere at the same moment. Try again.") from None


def _sign_on(claims: Claims) -> SignOn:
    invitations = _lock_invitations(claims)
    identities = Identity.objects.filter(issuer=claims.issuer, subject=claims.subject)
    identities.filter(user__memberships=None).delete()  # Someone who was removed starts again as a newcomer.
    if identity := identities.first():
        user, changed_hands = identity.user, False
        _follow_address(user, claims)
    else:
        user = _account_for(claims)
        changed_hands = _unlink_earlier_identity(user, claims, invitations)
        user.identities.create(issuer=claims.issuer, subject=claims.subject)
        _audit_everywhere(user, "member.identity_linked", f"{user.email} began to use single sign-on.")

    joined = [redeem_invitation(link, new_password=None) for link in invitations.filter(email=user.email, member=None)]
    if not user.memberships.exists():
        raise Forbidden(f"{user.email} is not a member of any organisation here. Ask an admin to invite this address.")
    # Another organisation's admin can have invited this address, used the link and chosen the password.
    lost_password = user.has_usable_password() and (changed_hands or bool(joined))
    if lost_password or changed_hands:
        user = set_password(email=user.email, password=None)
    return SignOn(user, joined, lost_password)


def _lock_invitations(claims: Claims) -> LinkQuerySet:
    if not claims.email_verified:
        return Link.objects.none()
    waiting = Link.objects.invitations().filter(email=claims.email)
    organisations = list(Organisation.objects.filter(links__in=waiting).order_by("pk"))
    for organisation in organisations:
        lock_access(organisation)
    return waiting.filter(organisation__in=organisations).order_by("created_at")


def _account_for(claims: Claims) -> User:
    if not claims.email:
        raise Forbidden("The identity provider gave no email address for your account, so no invitation matches it.")
    if not claims.email_verified:
        raise Forbidden(f"The identity provider has not verified {claims.email}. Verify it there, and try again.")
    return User.objects.filter(email=claims.email).first() or set_password(email=claims.email, password=None)


def _unlink_earlier_identity(user: User, claims: Claims, invitations: LinkQuerySet) -> bool:
    """The address may have passed to someone else, so this takes a link that could reset the password as well."""
    earlier = user.identities.filter(issuer=claims.issuer).first()
    if not earlier:
        return False
    reset = next(filter(may_reset_account, invitations), None)
    if not reset and user.memberships.exists():
        raise Forbidden(
            f"{user.email} signs in here with another account at the identity provider. "
            "If yours has replaced it, ask an admin for a reset link."
        )
    if reset and reset.member:
        redeem_invitation(reset, new_password=None)
    earlier.delete()
    return True


def _follow_address(user: User, claims: Claims) -> None:
    """Take over a changed address, so that invitations reach it and the old one is free for its next holder."""
    if not claims.email_verified or User.objects.filter(email=claims.email).exists():
        return
    end_links(Link.objects.filter(member__user=user), because=f"{user.email} has a new address")
    _audit_everywhere(user, "member.address_changed", f"{user.email} is now {claims.email}.")
    user.email = claims.email
    user.save(update_fields=["email"])


def _audit_everywhere(user: User, action: str, summary: str) -> None:
    for member in user.memberships.select_related("organisation"):
        audit(Actor.for_member(member), action, summary)
