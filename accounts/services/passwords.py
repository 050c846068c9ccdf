from datetime import timedelta

from django.conf import settings
from django.contrib.auth import authenticate
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from accounts.models import FailedSignIn, Link, User
from accounts.services.access import end_links, lock_account, require_same_password
from common.errors import Forbidden, Invalid, TooManyAttempts

WINDOW = timedelta(minutes=15)
FAILURES_PER_ADDRESS = 5
# Higher, so that a stranger cannot lock someone out with a handful of guesses.
FAILURES_PER_ACCOUNT = 30


def check_password(*, email: str, password: str, address: str) -> User:
    if not settings.PASSWORDS:
        raise Forbidden("Passwords are turned off on this server. Use single sign-on.")
    email = email.strip().lower()
    FailedSignIn.objects.filter(created_at__lt=timezone.now() - WINDOW).delete()
    # Counted before the check, so that parallel guesses cannot all slip under the limit.
    attempt = FailedSignIn.objects.create(email=email, address=address)
    attempts = FailedSignIn.objects.filter(email=email)
    if attempts.count() > FAILURES_PER_ACCOUNT or attempts.filter(address=address).count() > FAILURES_PER_ADDRESS:
        attempt.delete()
        raise TooManyAttempts("Too many wrong passwords. Wait 15 minutes, or ask an admin for a reset link.")
    user = authenticate(username=email, password=password)
    if not user:
        raise Invalid("The email address or the password is wrong.")
    attempts.filter(address=address).delete()
    return user


def change_password(*, email: str, present: str, password: str, address: str) -> User:
    checked = check_password(email=email, password=present, address=address)
    with transaction.atomic():
        require_same_password(checked)
        return set_password(email=email, password=password)


def drop_password(user: User) -> None:
    """Leave the account without one. The mark of that is a new random value, so this also ends its sessions."""
    user.set_unusable_password()
    user.save(update_fields=["password"])


@transaction.atomic
def set_password(*, email: str, password: str | None) -> User:
    """Set or, for None, remove the password of an account, which may be new. Django then ends its sessions."""
    user = lock_account(email.lower())
    if user.memberships.exists():
        # Whoever knew the old password may have made links, and a link for the account would undo the change.
        opens_account = Q(email=user.email) & (Q(from_operator=True) | Q(organisation__memberships__user=user))
        ended = Link.objects.filter(Q(made_by__user=user) | opens_account).values("pk")
        end_links(Link.objects.filter(pk__in=ended), because=f"the password of {user.email} changed")
    user.set_password(password)
    user.save(update_fields=["password"])
    FailedSignIn.objects.filter(email=user.email).delete()
    return user
