"""What a triage rule would have done with past conflicts, in its place among the others. It changes nothing."""

from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter

from django.utils import timezone

from accounts.actors import Actor
from conflicts.models import Choice
from insights.services.backtest import ReplayCounts, choices_under
from insights.services.encounters import Encounter, encounters_in, past_conflicts
from memories.models import CheckState, Status
from policies.models import TriageRule
from policies.rules import list_rules
from policies.services import triage_by_workflow
from policies.triage import Triage

MAX_REPLAYED = 2000


@dataclass
class RuleBacktest(ReplayCounts):
    """`conflicts` and `writes` are those that would have come to this rule."""

    rule: TriageRule
    replayed: int = 0
    taken_by_others: int = 0
    """They meet its conditions, but an earlier rule's too."""
    earlier_rules: set[str] = field(default_factory=set)
    ignored: int = 0
    """They meet its conditions, but their workflow's policy is `ignore`."""


def backtest_rule(*, actor: Actor, rule: TriageRule) -> RuleBacktest:
    """Replay past conflicts with this rule among the others. It need be neither saved nor active."""
    others = list_rules(actor).in_force().exclude(pk=rule.pk)
    # It goes after a rule in its position only if it is moving down.
    was_at = list_rules(actor).filter(pk=rule.pk).values_list("position", flat=True).first()
    place = rule.position + (0.5 if was_at is not None and was_at < rule.position else -0.5)
    rules = sorted([*others, rule], key=lambda each: place if each is rule else each.position)
    triage_in, backtest = triage_by_workflow(actor.organisation, rules), RuleBacktest(rule)
    if rule.unsupported:
        unread = actor.organisation.memories.filter(check_state=CheckState.UNSUPPORTED).order_by("-created_at")
        for write in unread.defer("content", "metadata")[:MAX_REPLAYED]:
            backtest.held_writes += triage_in(write.workflow).rule_for_unreadable(write) is rule
        backtest.writes = backtest.held_writes
        return backtest
    for _, group in groupby(encounters_in(past_conflicts(actor)[:MAX_REPLAYED]), key=attrgetter("write.pk")):
        # A review waits, however it came to be.
        if met := [encounter for encounter in group if encounter.rival or rule.is_timed]:
            _replay(backtest, triage_in(met[0].write.workflow), met)
    return backtest


def _replay(backtest: RuleBacktest, triage: Triage, encounters: list[Encounter]) -> None:
    rule, write = backtest.rule, encounters[0].write
    alone = Triage(triage.policy, [rule])
    matching = [each for each in encounters if alone.rule_for(write, each.clash, timed=rule.is_timed)]
    own = [each for each in matching if triage.rule_for(write, each.clash, timed=rule.is_timed) is rule]
    backtest.replayed += len(encounters)
    if triage.rules:
        backtest.taken_by_others += len(matching) - len(own)
        takers = (triage.rule_for(write, each.clash, timed=rule.is_timed) for each in matching)
        backtest.earlier_rules.update(taker.name for taker in takers if taker and taker is not rule)
    else:
        backtest.ignored += len(matching)
    if rule.is_timed:
        own = [each for each in own if not each.was_automatic and (each.decided_at or each.conflict.is_open)]
    backtest.conflicts += len(own)
    backtest.writes += bool(own)
    if rule.is_timed:
        for encounter in own:
            waited = (encounter.decided_at or timezone.now()) - encounter.conflict.created_at
            if triage.rule_to_settle(write, encounter.clash, waited=waited):
                backtest.count_as_settled(encounter, Choice(rule.then))
    elif own:
        fate = triage.decide(write, [encounter.clash for encounter in encounters])
        backtest.held_writes += fate.status == Status.HELD
        backtest.refused_writes += fate.status == Status.REMOVED
        choices = choices_under(fate)
        for encounter in own:
            if choice := choices.get(encounter.clash.rival):
                backtest.count_as_settled(encounter, choice)
