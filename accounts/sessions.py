"""Which organisation a signed-in person is working in."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import UUID

from django.contrib import auth
from django.db.models import Model
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import rotate_token
from django_htmx.middleware import HtmxDetails

from accounts.actors import Actor
from accounts.models import Membership, User

SESSION_KEY = "organisation"


class PageRequest(HttpRequest):
    """A request that has passed `SignInRequiredMiddleware`."""

    user: User
    actor: Actor
    memberships: list[Membership]
    htmx: HtmxDetails


def sign_in(request: HttpRequest, member: Membership) -> None:
    auth.login(request, member.user)
    request.session[SESSION_KEY] = str(member.organisation_id)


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
