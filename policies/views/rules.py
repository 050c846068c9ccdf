from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from accounts.actors import Actor
from accounts.sessions import PageRequest, follows_link_to
from common.lookups import find
from conflicts.models import Conflict
from conflicts.services.triage.trust import records_of
from insights.services.proposals import proposals_for
from insights.services.rule_backtest import backtest_rule
from memories.services.names import remark_on
from policies import rules
from policies.forms import RuleForm
from policies.models import Then, TriageRule


def listing(actor: Actor) -> dict[str, Any]:
    """The rules' part of the Policies page."""
    listed = list(rules.list_rules(actor))
    settled = Conflict.objects.visible_to(actor).filter(ruling__rule__in=listed)
    standing = dict(settled.values_list("ruling__rule").annotate(Count("pk")))
    records = records_of(listed)
    context: dict[str, Any] = {"rules": [(rule, standing.get(rule.pk, 0), records[rule]) for rule in listed]}
    if actor.is_admin:
        starters = rules.unused_starters(listed)
        context["starters"] = [(rule, RuleForm.showing(rule, position=rule.position)) for rule in starters]
        context["proposals"] = [(proposal, RuleForm.showing(proposal.rule)) for proposal in proposals_for(actor)]
    return context


@require_http_methods(["GET", "POST"])
@follows_link_to(TriageRule)
def edit(request: PageRequest, pk: UUID | None = None) -> HttpResponse:
    """The page shows the backtest of what the form holds. Posting with `backtest` saves nothing."""
    actor = request.actor
    actor.require_admin("change triage rules")
    stored = find(rules.list_rules(actor), pk) if pk else None
    draft = None
    if request.method == "GET":
        draft = rules.draft_rule(actor=actor, rule_id=pk, **({} if pk else {"then": Then.KEEP_NEW}))
        form = RuleForm.showing(draft, version=stored.version if stored else "")
    else:
        form = RuleForm(request.POST)
        form.fields["name"].required = "backtest" not in request.POST
        if form.is_valid():
            with form.catching_refusals():
                draft = rules.draft_rule(actor=actor, rule_id=pk, **form.rule_fields())
                if "backtest" not in request.POST:
                    return _save(request, form, stored)
    context = {"form": form, "stored": stored, "backtest": draft and backtest_rule(actor=actor, rule=draft)}
    only_result = request.htmx.target == "backtest"
    return render(request, f"policies/{'rule_backtest' if only_result else 'rule'}.html", context)


@require_POST
def switch(request: PageRequest, pk: UUID) -> HttpResponse:
    rule = rules.update_rule(actor=request.actor, rule_id=pk, active=request.POST.get("active") == "on")
    return _back_to_list(request, f"Turned {'on' if rule.active else 'off'} {rule}.")


@require_POST
def move(request: PageRequest, pk: UUID) -> HttpResponse:
    rule = rules.move_rule(actor=request.actor, rule_id=pk, up="up" in request.POST)
    return _back_to_list(request, f"Moved {rule} {'up' if 'up' in request.POST else 'down'}.")


@require_POST
def delete(request: PageRequest, pk: UUID) -> HttpResponse:
    rule = rules.delete_rule(actor=request.actor, rule_id=pk)
    return _back_to_list(request, f"Deleted {rule}. What it decided stands.")


def _save(request: PageRequest, form: RuleForm, stored: TriageRule | None) -> HttpResponse:
    actor, fields = request.actor, form.rule_fields()
    if stored:
        rule = rules.update_rule(actor=actor, rule_id=stored.pk, version=form.cleaned_data["version"], **fields)
    else:
        rule = rules.create_rule(actor=actor, **fields)
    names = {"workflow": rule.workflow, "agent": rule.agent}
    remarks = [remark_on(actor, field, name) for field, name in names.items() if "*" not in name]
    return _back_to_list(request, " ".join(filter(None, [f"Saved {rule}.", *remarks])))


def _back_to_list(request: PageRequest, message: str) -> HttpResponse:
    messages.success(request, message)
    return redirect("policies")
