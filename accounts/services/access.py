"""What changes to members, keys and links have in common."""

from django.contrib.auth.hashers import make_password

from accounts.actors import Actor
from accounts.models import LinkQuerySet, Organisation, Role, User
from accounts.services.audit import audit
from common.errors import Forbidden, WrongState


def lock_access(organisation: Organisation) -> None:
    """Put the changes to who may get in in a serial order, until the transaction ends."""
    Organisation.objects.select_for_update(no_key=True).get(pk=organisation.pk)


def lock_account(email: str) -> User:
    """After any `lock_access`, so that an account cannot join one organisation while another's admin resets it."""
    accounts = User.objects.select_for_update(no_key=True)
    return accounts.get_or_create(email=email, defaults={"password": make_password(None)})[0]


def require_same_password(checked: User) -> None:
    """Checking a password is slow, so it is done unlocked, and the account's owner may have come in meanwhile."""
    if lock_account(checked.email).password != checked.password:
        raise WrongState("The password has just been changed or removed. Sign in again.")


def lock_as_admin(actor: Actor, to: str) -> None:
    """Check the right again under the lock, so that a request under way cannot make a way back in after a removal."""
    actor.require_admin(to)
    lock_access(actor.organisation)
    if actor.user and not actor.organisation.memberships.filter(user=actor.user, role=Role.ADMIN).exists():
        raise Forbidden(f"Only an admin may {to}.")
    if actor.key and not actor.organisation.keys.filter(pk=actor.key.pk, revoked_at=None).exists():
        raise Forbidden("This API key has been revoked.")


def end_links(links: LinkQuerySet, *, because: str) -> None:
    """Delete them, so that they stay dead if a right comes back, and log each invitation that was still waiting."""
    for link in links.invitations().select_related("organisation"):
        assert link.organisation
        summary = f"Cancelled the link for {link.email}, because {because}."
        audit(Actor.system(link.organisation), "member.invitation_cancelled", summary)
    links.delete()
