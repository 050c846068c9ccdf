"""Settles the reviews that have waited as long as a rule allows."""

import time
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from accounts.actors import Actor
from accounts.models import Organisation
from common.errors import Invalid
from conflicts.models import Conflict, Ruling
from conflicts.services.detection.replacing import later_holder
from conflicts.services.effects.decisions import apply_effects
from conflicts.services.review import plans
from conflicts.services.triage.spot_checks import draw_spot_checks
from memories.models import Action
from memories.services import decision_log
from policies.models import TriageRule
from policies.services import triage_by_workflow
from policies.triage import Triage

TURN_SECONDS = 10
TEXTS = ("old__content", "new__content", "description")


def settle_due_reviews() -> None:
    timed = TriageRule.objects.in_force().exclude(after_hours=None).order_by("organisation", "after_hours")
    for soonest in timed.distinct("organisation").select_related("organisation"):
        organisation, deadline = soonest.organisation, time.monotonic() + TURN_SECONDS
        since = timezone.now() - timedelta(hours=soonest.after_hours or 0)
        waiting = _untouched(organisation).filter(created_at__lte=since).select_related("old", "new").defer(*TEXTS)
        triage_in = _present_triage(organisation)
        for conflict in waiting.order_by("number").iterator():
            if _rule_for(conflict, triage_in):
                _settle(conflict, organisation)
                if time.monotonic() > deadline:
                    break


def _present_triage(organisation: Organisation) -> Callable[[str], Triage]:
    return triage_by_workflow(organisation, list(TriageRule.objects.filter(organisation=organisation).in_force()))


def _untouched(organisation: Organisation) -> QuerySet[Conflict]:
    """A review that someone has open, or has reopened, is theirs."""
    waiting = Conflict.objects.filter(organisation=organisation).open().high().filter(was_reopened=False)
    # A conflict that was reopened before that was recorded shows it by its rulings.
    return waiting.filter(~Exists(Ruling.objects.filter(conflict=OuterRef("pk")))).exclude(
        claimed_until__gt=timezone.now()
    )


def _rule_for(conflict: Conflict, triage_in: Callable[[str], Triage]) -> TriageRule | None:
    if conflict.old.has_lapsed or conflict.new.has_lapsed:
        return None
    waited = timezone.now() - conflict.created_at
    # Repeats since it arose may have turned the advice round.
    clash = replace(conflict.clash_for(conflict.new), recommendation=conflict.advice.recommendation)
    return triage_in(conflict.new.workflow).rule_to_settle(conflict.new, clash, waited=waited)


def _settle(conflict: Conflict, organisation: Organisation) -> None:
    """A held write is settled only if all of its conflicts are due, and their rules agree on what becomes of it."""
    with decision_log.locked(organisation):
        untouched, triage_in = _untouched(organisation), _present_triage(organisation)
        fresh = untouched.select_related("old", "new").filter(pk=conflict.pk).first()
        group = plans.review_group(fresh) if fresh else []
        rules = {
            member: rule
            for member in untouched.select_related("old", "new").filter(pk__in=[each.pk for each in group])
            if (rule := _rule_for(member, triage_in))
        }
        if not fresh or len(rules) < len(group):
            return
        if fresh.held_side and later_holder(fresh.held_side):
            return  # Its author has since said something else.
        try:
            states = plans.plan_choices({member: rules[member].then for member in group}, plans.replacement_for(group))
        except Invalid:
            return
        first = rules[group[0]]
        actor = Actor.system(organisation).as_rule(first.name)
        decision = decision_log.apply(actor=actor, action=Action(first.then), states=states, rule=first.name)
        rulings = [
            Ruling(conflict=each, decision=decision, choice=rule.then, rule=rule) for each, rule in rules.items()
        ]
        draw_spot_checks(Ruling.objects.bulk_create(rulings))
        apply_effects(decision)
