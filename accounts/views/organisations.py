from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from accounts.forms import NewOrganisationForm, RenameForm
from accounts.services import organisations
from accounts.sessions import PageRequest, switch_to


@require_http_methods(["GET", "POST"])
def organisation(request: PageRequest) -> HttpResponse:
    organisations.require_manager(request.actor)
    is_new = "new_name" in request.POST
    rename = RenameForm(None if is_new else request.POST or None, initial={"name": request.actor.organisation.name})
    create = NewOrganisationForm(request.POST if is_new else None)
    if rename.is_valid():
        with rename.catching_refusals():
            renamed = organisations.rename_organisation(actor=request.actor, **rename.cleaned_data)
            messages.success(request, f"The organisation is now named {renamed.name}.")
            return redirect("organisation")
    if create.is_valid():
        with create.catching_refusals():
            member = organisations.create_own_organisation(actor=request.actor, name=create.cleaned_data["new_name"])
            switch_to(request, member)
            messages.success(request, f"Created {member.organisation.name}. You are in it now, as its admin.")
            return redirect("transfer")
    return render(request, "accounts/organisation.html", {"rename": rename, "create": create})
