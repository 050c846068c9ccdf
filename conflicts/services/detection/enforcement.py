"""Carries out what a policy or a rule decided about a write, whether it is made at once or after a background check."""

from collections.abc import Iterable

from accounts.actors import Actor
from conflicts.models import Choice, Conflict, Ruling
from conflicts.services.detection.replacing import explicit_update
from conflicts.services.triage.spot_checks import draw_spot_checks
from memories.models import Decision, Memory, State, Status
from policies.behaviours import Fate
from policies.models import Policy


def states_under(fate: Fate, memory: Memory) -> dict[Memory, State]:
    if fate.status == Status.SUPERSEDED:
        states = {memory: memory.state.replaced_by(fate.loses_to[0])}
    else:
        states = {memory: memory.state.moved_to(fate.status)}
    states |= {kept: kept.state for kept in (*fate.loses_to, *fate.stands_beside)}
    states |= {loser: loser.state.replaced_by(memory) for loser in fate.beats}
    if fate.status == Status.ACTIVE:
        states |= explicit_update(memory, successor=memory)
    return states


def actor_behind(fate: Fate, actor: Actor, policy: Policy) -> Actor:
    """When a policy or a rule settles a conflict, the log credits it."""
    if not fate.settles_a_conflict:
        return actor
    return actor.as_rule(fate.rule.name) if fate.rule else actor.as_policy(policy.name)


def name_rules(conflicts: Iterable[Conflict], *, fate: Fate, memory: Memory) -> None:
    for conflict in conflicts:
        if rule := fate.rules.get(conflict.other_side(memory)):
            conflict.rule = rule
            conflict.save(update_fields=["rule"])


def record_rulings(conflicts: Iterable[Conflict], *, fate: Fate, memory: Memory, decision: Decision) -> None:
    winners = dict.fromkeys(fate.beats, memory) | {winner: winner for winner in fate.loses_to}
    rulings = []
    for conflict in conflicts:
        rival = conflict.other_side(memory)
        if rival in winners or rival in fate.stands_beside:
            choice = conflict.choice_keeping(winners[rival]) if rival in winners else Choice.KEEP_BOTH
            rulings.append(Ruling(conflict=conflict, decision=decision, choice=choice, rule=fate.rules.get(rival)))
    draw_spot_checks(Ruling.objects.bulk_create(rulings))
