"""Admin pages for who gets in: API keys and members."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from accounts.forms import InviteForm, KeyForm, RoleForm
from accounts.models import MEMBER_ROLES
from accounts.services import keys, links, organisations
from accounts.sessions import PageRequest


@require_http_methods(["GET", "POST"])
def key_list(request: PageRequest) -> HttpResponse:
    context: dict[str, object] = {"keys": keys.list_keys(request.actor)}
    form = KeyForm(request.POST or None)
    if form.is_valid():
        with form.catching_refusals():
            # Shown in this reply, so that the secret is never stored in the session or a cookie.
            context["new_key"], context["secret"] = keys.create_key(actor=request.actor, **form.cleaned_data)
            form = KeyForm()
    return render(request, "accounts/keys.html", context | {"form": form})


@require_POST
def revoke_key(request: PageRequest, pk: UUID) -> HttpResponse:
    key = keys.revoke_key(actor=request.actor, key_id=pk)
    messages.success(request, f"Revoked “{key.name}”.")
    return redirect("keys")


@require_http_methods(["GET", "POST"])
def member_list(request: PageRequest) -> HttpResponse:
    context: dict[str, object] = {
        "members": organisations.list_members(request.actor),
        "invitations": links.list_invitations(request.actor),
        "roles": MEMBER_ROLES,
    }
    form = InviteForm(request.POST or None)
    if form.is_valid():
        with form.catching_refusals():
            context["link"] = links.invite(actor=request.actor, **form.cleaned_data)
            context["invited"] = form.cleaned_data["email"]
            form = InviteForm()
    return render(request, "accounts/members.html", context | {"form": form})


@require_POST
def change_role(request: PageRequest, pk: UUID) -> HttpResponse:
    member = organisations.change_role(actor=request.actor, member_id=pk, **RoleForm(request.POST).valid_data())
    messages.success(request, f"The role of {member.user.email} is now {member.role}.")
    return redirect("queue" if member.user == request.user else "members")


@require_POST
def remove_member(request: PageRequest, pk: UUID) -> HttpResponse:
    organisations.remove_member(actor=request.actor, member_id=pk)
    messages.success(request, "Removed the member.")
    return redirect("queue" if any(own.pk == pk for own in request.memberships) else "members")


@require_POST
def cancel_invitation(request: PageRequest, pk: UUID) -> HttpResponse:
    links.cancel_invitation(actor=request.actor, link_id=pk)
    messages.success(request, "The link no longer works.")
    return redirect("members")
