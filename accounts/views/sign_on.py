"""Single sign-on: off to the identity provider, and back."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from accounts import provider, sessions
from accounts.models import Link
from accounts.services import links
from accounts.services.identities import sign_on
from common.errors import Forbidden, NotFound, Refusal
from common.links import url_with


@login_not_required
@never_cache
@require_GET
def start(request: HttpRequest) -> HttpResponse:
    _require_provider()
    attempt = {"next": sessions.local_destination(request)}
    parameters = {"prompt": "login"} if "ask_again" in request.GET else {}
    if token := request.GET.get("invitation"):
        link = links.open_link(token, Link.Purpose.INVITE)
        attempt |= {"invited": link.email, "organisation": str(link.organisation_id)}
        parameters["login_hint"] = link.email
    try:
        return provider.send_to_provider(request, remember=attempt, **parameters)
    except Refusal as refusal:
        return _back_to_sign_in(request, refusal.message, attempt)


@login_not_required
@never_cache
@require_GET
def callback(request: HttpRequest) -> HttpResponse:
    _require_provider()
    if (attempt := provider.remembered(request)) is None:
        if request.user.is_authenticated:  # Back, or a reload, after signing in.
            return redirect("queue")
        message = "This sign-in has expired, was already used or was begun in another browser. Try again."
        return _back_to_sign_in(request, message, {})
    try:
        claims = provider.fetch_claims(request)
        if claims.email and attempt.get("invited", claims.email) != claims.email:
            raise Forbidden(f"The link is for {attempt['invited']}, but you signed in as {claims.email}.")
        outcome = sign_on(claims=claims, invited_to=attempt.get("organisation"))
    except Refusal as refusal:
        return _back_to_sign_in(request, refusal.message, attempt, refused=isinstance(refusal, Forbidden))

    sessions.sign_in(request, outcome.user, attempt.get("organisation"), by_provider=True)
    for member in outcome.joined:
        messages.success(request, f"You have joined {member.organisation.name} as {member.role}.")
    if outcome.lost_password and settings.PASSWORDS:
        messages.success(request, "Your password no longer works. Use single sign-on from now on.")
    return redirect(attempt["next"] or "queue")


def _require_provider() -> None:
    if not settings.OIDC_ISSUER:
        raise NotFound("Single sign-on is not set up on this server.")


def _back_to_sign_in(
    request: HttpRequest, message: str, attempt: dict[str, str], *, refused: bool = False
) -> HttpResponse:
    """With `refused`, the page offers another account: the provider would otherwise answer with the same one."""
    messages.error(request, message)
    return redirect(url_with("sign-in", next=attempt.get("next", ""), refused="1" if refused else ""))
