"""Settles the reviews that have waited as long as a rule allows."""

import time
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from accounts.actors import Actor, ActorKind
from accounts.models import Organisation
from common.errors import Invalid
from conflicts.models import Conflict, Ruling
from conflicts.services.detection.replacing import later_holder
from conflicts.services.effects.decisions import apply_effects
from conflicts.services.review import plans
from conflicts.services.triage.spot_checks import draw_spot_checks
from memories.models import Action, Change, CheckState, Status
from memories.models.decision import stands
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
    return triage_by_workflow(organisation, list(organisation.triage_rules.in_force()))


def _untouched(organisation: Organisation) -> QuerySet[Conflict]:
    """The waiting reviews, less those that someone has open, has reopened, or has caused by a decision."""
    waiting = Conflict.objects.filter(organisation=organisation, was_reopened=False).open().high()
    # In older stores, only its rulings show that a conflict was reopened.
    was_ruled_on = Exists(Ruling.objects.filter(conflict=OuterRef("pk")))
    return waiting.filter(~was_ruled_on, ~_has_a_reviewers_side()).exclude(claimed_until__gt=timezone.now())


def _has_a_reviewers_side() -> Exists:
    """A reviewer wrote, released or brought back one side when the other was already there. No rule overrules that."""
    made_active = Change.objects.filter(
        stands("decision"),
        Q(memory=OuterRef("old")) | Q(memory=OuterRef("new")),
        status_after=Status.ACTIVE,
        decision__created_at__gte=OuterRef("new__created_at"),
        decision__actor_kind__in=[ActorKind.PERSON, ActorKind.KEY],
        decision__policy="",  # An agent's write always names the policy that it was made under.
    )
    return Exists(made_active.exclude(status_before=Status.ACTIVE).exclude(decision__action=Action.IMPORT))


def _rule_for(conflict: Conflict, triage_in: Callable[[str], Triage]) -> TriageRule | None:
    if conflict.old.has_lapsed or conflict.new.has_lapsed:
        return None
    if conflict.held_side and conflict.held_side.check_state == CheckState.PENDING:
        return None  # Its other conflicts are not known yet.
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
