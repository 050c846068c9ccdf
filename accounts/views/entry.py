"""Ways in: a password, or a one-time link."""

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from accounts import forms, sessions
from accounts.models import Link, User
from accounts.services import links
from accounts.services.passwords import check_password
from common.links import url_with
from common.proxies import client_address


@login_not_required
@never_cache
@require_http_methods(["GET", "POST"])
def sign_in(request: HttpRequest) -> HttpResponse:
    form = forms.SignInForm(request.POST or None)
    destination = sessions.local_destination(request)
    if form.is_valid():
        with form.catching_refusals():
            sessions.sign_in(request, check_password(address=client_address(request), **form.cleaned_data))
            return redirect(destination or "queue")
    context = {
        "form": form if settings.PASSWORDS else None,
        "sign_on_url": _sign_on_url(next=destination),
        "other_account_url": "refused" in request.GET and _sign_on_url(next=destination, ask_again="1"),
    }
    return render(request, "accounts/sign_in.html", context)


def _sign_on_url(**query: str) -> str:
    """At the public address, as the provider's callback is: the session's cookie must reach both."""
    if not settings.OIDC_ISSUER:
        return ""
    return settings.PUBLIC_URL + url_with("sign-on", **query)


@login_not_required
@csrf_exempt  # It must work from a tab whose token is stale. Another site's form comes without the SameSite cookie.
@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    auth.logout(request)
    return redirect("sign-in")


@login_not_required
@require_GET
def use_sign_in_link(request: HttpRequest, token: str) -> HttpResponse:
    sessions.sign_in_as(request, links.redeem_sign_in(links.open_link(token, Link.Purpose.SIGN_IN)))
    return redirect("queue")


@login_not_required
@never_cache
@require_http_methods(["GET", "POST"])
def set_up(request: HttpRequest, token: str) -> HttpResponse:
    link = links.open_link(token, Link.Purpose.SET_UP)
    form = (forms.SetUpForm if settings.PASSWORDS else forms.SetUpWithoutPasswordForm)(request.POST or None)
    if form.is_valid():
        with form.catching_refusals():
            sessions.sign_in_as(request, links.redeem_set_up(link, **form.cleaned_data))
            return redirect("queue")
    return render(request, "accounts/set_up.html", {"form": form})


@login_not_required
@never_cache
@require_http_methods(["GET", "POST"])
def join(request: HttpRequest, token: str) -> HttpResponse:
    link = links.open_link(token, Link.Purpose.INVITE)
    context: dict[str, object] = {"link": link, "sign_on_url": _sign_on_url(invitation=token)}
    if not settings.PASSWORDS:
        if request.method == "POST":
            sessions.sign_in_as(request, links.redeem_without_password(link))
            return redirect("queue")
        return render(request, "accounts/join.html", context | {"signs_in": link.from_operator})

    sets_password = links.may_reset_account(link)
    form = (forms.ChoosePasswordForm if sets_password else forms.ConfirmPasswordForm)(request.POST or None)
    if form.is_valid():
        with form.catching_refusals():
            password = form.cleaned_data["password"]
            if sets_password:
                member = links.redeem_invitation(link, new_password=password)
            else:
                member = links.redeem_with_password(link, password=password, address=client_address(request))
            sessions.sign_in_as(request, member)
            return redirect("queue")
    can_use_form = sets_password or User.objects.get(email=link.email).has_usable_password()
    context |= {"form": form if can_use_form else None, "is_shared": not sets_password}
    return render(request, "accounts/join.html", context)
