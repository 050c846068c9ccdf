"""Carries out a policy's decision about a write, whether it is made at once or after a background check."""

from collections.abc import Iterable

from accounts.actors import Actor
from conflicts.models import Conflict, Ruling
from conflicts.services.detection.replacing import explicit_update
from memories.models import Decision, Memory, State, Status
from policies.behaviours import Fate
from policies.models import Policy


def states_under(fate: Fate, memory: Memory) -> dict[Memory, State]:
    if fate.status == Status.SUPERSEDED:
        states = {memory: memory.state.replaced_by(fate.loses_to[0])}
    else:
        states = {memory: memory.state.moved_to(fate.status)}
    states |= {winner: winner.state for winner in fate.loses_to}
    states |= {loser: loser.state.replaced_by(memory) for loser in fate.beats}
    if fate.status == Status.ACTIVE:
        states |= explicit_update(memory, successor=memory)
    return states


def actor_behind(fate: Fate, actor: Actor, policy: Policy) -> Actor:
    """When a policy picks a winner, the log credits the policy."""
    return actor.as_policy(policy.name) if fate.has_winner else actor


def record_rulings(conflicts: Iterable[Conflict], *, fate: Fate, memory: Memory, decision: Decision) -> None:
    winners = dict.fromkeys(fate.beats, memory) | {winner: winner for winner in fate.loses_to}
    Ruling.objects.bulk_create(
        Ruling(conflict=conflict, decision=decision, choice=conflict.choice_keeping(winner))
        for conflict in conflicts
        if (winner := winners.get(conflict.other_side(memory)))
    )
