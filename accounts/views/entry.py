"""Ways in: a password, or a one-time link."""

from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from accounts import forms, sessions
from accounts.models import Link
from accounts.services import links
from accounts.services.passwords import check_password
from common.proxies import client_address


@login_not_required
@never_cache
@require_http_methods(["GET", "POST"])
def sign_in(request: HttpRequest) -> HttpResponse:
    form = forms.SignInForm(request.POST or None)
    if form.is_valid():
        with form.catching_refusals():
            auth.login(request, check_password(address=client_address(request), **form.cleaned_data))
            destination = request.GET.get("next", "")
            return redirect(destination if _is_local(destination) else "queue")
    return render(request, "accounts/sign_in.html", {"form": form})


def _is_local(url: str) -> bool:
    return url.startswith("/") and url_has_allowed_host_and_scheme(url, allowed_hosts=None)


@login_not_required
@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    auth.logout(request)
    return redirect("sign-in")


@login_not_required
@require_GET
def use_sign_in_link(request: HttpRequest, token: str) -> HttpResponse:
    sessions.sign_in(request, links.redeem_sign_in(links.open_link(token, Link.Purpose.SIGN_IN)))
    return redirect("queue")


@login_not_required
@never_cache
@require_http_methods(["GET", "POST"])
def set_up(request: HttpRequest, token: str) -> HttpResponse:
    link = links.open_link(token, Link.Purpose.SET_UP)
    form = forms.SetUpForm(request.POST or None)
    if form.is_valid():
        with form.catching_refusals():
            sessions.sign_in(request, links.redeem_set_up(link, **form.cleaned_data))
            return redirect("queue")
    return render(request, "accounts/set_up.html", {"form": form})


@login_not_required
@never_cache
@require_http_methods(["GET", "POST"])
def join(request: HttpRequest, token: str) -> HttpResponse:
    link = links.open_link(token, Link.Purpose.INVITE)
    sets_password = links.may_set_password(link)
    form = (forms.ChoosePasswordForm if sets_password else forms.ConfirmPasswordForm)(request.POST or None)
    if form.is_valid():
        with form.catching_refusals():
            password = form.cleaned_data["password"]
            if not sets_password:
                check_password(email=link.email, password=password, address=client_address(request))
            sessions.sign_in(request, links.redeem_invitation(link, new_password=password if sets_password else None))
            return redirect("queue")
    return render(request, "accounts/join.html", {"form": form, "link": link, "sets_password": sets_password})
