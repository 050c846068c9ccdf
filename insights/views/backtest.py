from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from accounts.sessions import PageRequest
from insights.services.backtest import ENOUGH_CONFLICTS, run_backtest
from policies.forms import PolicyForm


@require_POST
def backtest(request: PageRequest) -> HttpResponse:
    """Takes the unsaved policy form. Without JavaScript, the result is a page from which it can be saved."""
    request.actor.require_admin("change policies")
    form = PolicyForm(request.POST)
    policy = form.policy_fields()
    result = run_backtest(actor=request.actor, name=policy["name"], workflow=policy["workflow"])
    template = "insights/backtest_result.html" if request.htmx else "insights/backtest.html"
    return render(request, template, {"form": form, "backtest": result, "enough": ENOUGH_CONFLICTS})
