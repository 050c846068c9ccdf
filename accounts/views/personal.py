"""One's own account: password, theme and organisation."""

from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from accounts.forms import ChangePasswordForm
from accounts.services.passwords import change_password
from accounts.sessions import PageRequest, switch_to
from common.lookups import find
from common.proxies import client_address

THEMES = {"system": "Match the system", "light": "Light", "dark": "Dark"}


@require_http_methods(["GET", "POST"])
def account(request: PageRequest) -> HttpResponse:
    form = ChangePasswordForm(request.POST or None)
    if form.is_valid():
        with form.catching_refusals():
            address = client_address(request)
            request.user = change_password(email=request.user.email, address=address, **form.cleaned_data)
            update_session_auth_hash(request, request.user)
            messages.success(
                request, "Your password is changed. Your other sessions and any unused links that you made have ended."
            )
            return redirect("account")
    has_password = settings.PASSWORDS and request.user.has_usable_password()
    return render(request, "accounts/account.html", {"form": form if has_password else None, "themes": THEMES})


@require_POST
def choose_theme(request: PageRequest) -> HttpResponse:
    response = redirect("account")
    if (theme := request.POST.get("theme", "")) in THEMES:
        response.set_cookie("theme", theme, max_age=timedelta(days=365), samesite="Lax")
    return response


@require_POST
def switch_organisation(request: PageRequest, pk: UUID) -> HttpResponse:
    switch_to(request, find(request.user.memberships.all(), pk))
    return redirect("queue")
