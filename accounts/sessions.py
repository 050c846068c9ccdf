"""How a person's session begins, and which organisation they are working in."""

from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import auth
from django.db.models import Model
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import rotate_token
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.middleware import HtmxDetails

from accounts.actors import Actor
from accounts.models import Membership, User

SESSION_KEY = "organisation"
WITHOUT_PASSWORD = "accounts.backends.WithoutPassword"
# The provider does not tell Tiebreak when it closes an account, so it is asked again each working day.
SIGN_ON_LIFETIME = timedelta(hours=12)


class PageRequest(HttpRequest):
    """A request that has passed `SignInRequiredMiddleware`."""

    user: User
    actor: Actor
    memberships: list[Membership]
    htmx: HtmxDetails


def sign_in(
    request: HttpRequest, user: User, organisation: UUID | str | None = None, *, by_provider: bool = False
) -> None:
    has_password = settings.PASSWORDS and not by_provider
    auth.login(request, user, "django.contrib.auth.backends.ModelBackend" if has_password else WITHOUT_PASSWORD)
    request.session.set_expiry(None if has_password else SIGN_ON_LIFETIME)
    if organisation:
        request.session[SESSION_KEY] = str(organisation)


def sign_in_as(request: HttpRequest, member: Membership) -> None:
    sign_in(request, member.user, member.organisation_id)


def local_destination(request: HttpRequest) -> str:
    """Where `?next=` asks to go after signing in, if that is on this site."""
    url = request.GET.get("next", "")
    return url if url.startswith("/") and url_has_allowed_host_and_scheme(url, allowed_hosts=None) else ""


def switch_to(request: PageRequest, member: Membership) -> None:
    request.session[SESSION_KEY] = str(member.organisation_id)
    request.actor = Actor.for_member(member)
    # Forms in other tabs were meant for the organisation that was left, so they must stop working.
    rotate_token(request)


def organisation_named_by(request: HttpRequest) -> str:
    """A download, a poll or a preview names its page's organisation, which another tab may have switched away from."""
    return request.GET.get("organisation") or request.headers.get("X-Organisation", "")


View = Callable[..., HttpResponse]


def follows_link_to(model: type[Model]) -> Callable[[View], View]:
    """Opening a link to something in another of one's own organisations switches to that organisation."""

    def decorate(view: View) -> View:
        @wraps(view)
        def following(request: PageRequest, pk: UUID | None = None, **arguments: Any) -> HttpResponse:
            if request.method == "GET" and len(request.memberships) > 1 and not organisation_named_by(request):
                owner = model._default_manager.filter(pk=pk).values_list("organisation", flat=True).first()
                for member in request.memberships:
                    if member.organisation_id == owner != request.actor.organisation.pk:
                        switch_to(request, member)
            return view(request, pk, **arguments)

        return following

    return decorate
