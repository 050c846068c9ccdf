from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from accounts.sessions import PageRequest
from conflicts.services.detection.writing import check_memory
from memories.services.names import remark_on
from policies import services
from policies.behaviours import BEHAVIOURS
from policies.forms import PolicyForm, TrialForm
from policies.views import rules


@require_http_methods(["GET", "POST"])
def policy_list(request: PageRequest) -> HttpResponse:
    """Posting tries a sentence against the store, which changes nothing."""
    in_force = services.policies_in_force(request.actor)
    form = TrialForm(request.POST or None)
    context = {"default": in_force.pop(""), "in_force": in_force, "form": form}
    context["inheriting"] = [workflow for workflow, policy in in_force.items() if not policy.workflow]
    if form.is_valid():
        with form.catching_refusals():
            context["trial"] = check_memory(actor=request.actor, **form.write_fields())
            context["remark"] = remark_on(request.actor, "workflow", form.cleaned_data["workflow"])
    return render(request, "policies/list.html", context | rules.listing(request.actor))


@require_http_methods(["GET", "POST"])
def edit_policy(request: PageRequest) -> HttpResponse:
    request.actor.require_admin("change policies")
    workflow = request.GET.get("workflow", "")
    policy = services.policy_for(request.actor.organisation, workflow)
    is_own = policy.workflow == workflow and "new" not in request.GET
    # A workflow starts from all that it inherits, so that saving it as it is changes nothing.
    initial = {"workflow": workflow, "rule": policy.name, "webhook_url": policy.masked_webhook_url}
    initial["version"] = policy.version if is_own else ""
    form = PolicyForm(request.POST or None, initial=initial)
    form.fields["workflow"].required = "new" in request.GET
    if form.is_valid():
        with form.catching_refusals():
            saved = services.replace_policy(actor=request.actor, **form.policy_fields())
            remark = remark_on(request.actor, "workflow", saved.workflow)
            messages.success(request, f"The policy of {saved.subject} is now “{saved.get_name_display()}”. {remark}")
            return redirect("policies")
    context = {"form": form, "behaviours": BEHAVIOURS, "workflow": workflow, "own_policy": policy if is_own else None}
    return render(request, "policies/edit.html", context)


@require_POST
def delete_policy(request: PageRequest, pk: UUID) -> HttpResponse:
    services.delete_policy(actor=request.actor, policy_id=pk)
    messages.success(request, "The workflow now follows the organisation's policy.")
    return redirect("policies")
