"""Admin pages for who gets in: API keys and members."""

from uuid import UUID

from django.conf import settings
from django.contrib import auth, messages
from django.db.models import Exists, OuterRef
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_http_methods, require_POST

from accounts.forms import InviteForm, KeyForm, RemovalForm, ResetForm, RoleForm
from accounts.models import MEMBER_ROLES, Identity, Membership, Role
from accounts.services import keys, links, members
from accounts.sessions import PageRequest, switch_to
from accounts.snippets import snippets_for
from common.lookups import find


@require_http_methods(["GET", "POST"])
def key_list(request: PageRequest) -> HttpResponse:
    context: dict[str, object] = {"keys": keys.list_keys(request.actor)}
    form = KeyForm(request.POST or None)
    if form.is_valid():
        with form.catching_refusals():
            # Shown in this reply, so that the secret is never stored in the session or a cookie.
            key, secret = keys.create_key(actor=request.actor, **form.cleaned_data)
            context |= {"new_key": key, "secret": secret, "snippets": snippets_for(key, secret)}
            form = KeyForm()
    return render(request, "accounts/keys.html", context | {"form": form})


@require_POST
def revoke_key(request: PageRequest, pk: UUID) -> HttpResponse:
    key = keys.revoke_key(actor=request.actor, key_id=pk)
    messages.success(request, f"Revoked “{key.name}”.")
    return redirect("keys")


@require_http_methods(["GET", "POST"])
def member_list(request: PageRequest) -> HttpResponse:
    identity = Identity.objects.filter(user=OuterRef("user"))
    context: dict[str, object] = {
        "members": members.list_members(request.actor).annotate(uses_sign_on=Exists(identity)),
        "invitations": links.list_invitations(request.actor),
        "roles": MEMBER_ROLES,
        "has_passwords": settings.PASSWORDS,
        "has_sign_on": bool(settings.OIDC_ISSUER),
    }
    is_reset = "reset" in request.POST
    form = InviteForm(None if is_reset else request.POST or None)
    if is_reset:
        context |= _make_link(request, reset=True, **ResetForm(request.POST).valid_data())
    elif form.is_valid():
        with form.catching_refusals():
            context |= _make_link(request, **form.cleaned_data)
            form = InviteForm()
    return render(request, "accounts/members.html", context | {"form": form})


def _make_link(request: PageRequest, *, email: str, role: str = "", reset: bool = False) -> dict[str, object]:
    member = members.member_with_email(request.actor, email)
    if member and links.is_member_elsewhere(member.user.email, member.organisation):
        return {"invited": email, "is_shared": True}  # A link would reset nothing, and would replace the operator's.
    link = links.invite(actor=request.actor, email=email, role=role, reset=reset)
    return {"link": link, "invited": email, "invited_member": member}


@require_POST
def change_role(request: PageRequest, pk: UUID) -> HttpResponse:
    member = members.change_role(actor=request.actor, member_id=pk, **RoleForm(request.POST).valid_data())
    message = f"The role of {member.user.email} is now {member.role}."
    if member.role != Role.ADMIN and (count := keys.live_keys_made_by(request.actor, member.user).count()):
        message += f" The {count} API key{pluralize(count)} that they made will work until revoked."
    messages.success(request, message)
    return redirect("queue" if member.user == request.user else "members")


@require_http_methods(["GET", "POST"])
def remove_member(request: PageRequest, pk: UUID) -> HttpResponse:
    member = find(members.list_members(request.actor), pk)
    if request.method == "GET":
        return _confirm_removal(request, member)
    revoke_keys = RemovalForm(request.POST).valid_data()["revoke_keys"]
    members.remove_member(actor=request.actor, member_id=pk, revoke_keys=revoke_keys)
    if member.user != request.user:
        messages.success(request, f"Removed {member.user.email}{' and revoked their keys' if revoke_keys else ''}.")
        return redirect("members")
    if len(request.memberships) == 1:
        auth.logout(request)
    else:
        switch_to(request, next(own for own in request.memberships if own != member))
    messages.success(request, f"You have left {member.organisation.name}.")
    return redirect("queue" if request.user.is_authenticated else "sign-in")


def _confirm_removal(request: PageRequest, member: Membership) -> HttpResponse:
    context = {
        "member": member,
        "is_self": member.user == request.user,
        "is_only_admin": members.is_only_admin(member),
        "keys": keys.live_keys_made_by(request.actor, member.user),
        "unattributed": keys.live_keys_made_by(request.actor, None).count(),
        "invitations": links.list_invitations(request.actor).filter(made_by=member).values_list("email", flat=True),
    }
    return render(request, "accounts/remove_member.html", context)


@require_POST
def cancel_invitation(request: PageRequest, pk: UUID) -> HttpResponse:
    links.cancel_invitation(actor=request.actor, link_id=pk)
    messages.success(request, "The link no longer works.")
    return redirect("members")
