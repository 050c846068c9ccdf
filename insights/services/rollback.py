"""Reverts many decisions as one, leaving alone whatever later decisions depend on."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from django.db.models import Count, QuerySet

from accounts.actors import Actor
from accounts.services.audit import audit
from common.errors import Invalid, WrongState
from conflicts.services.effects.decisions import apply_effects
from insights.services.selection import Selection, decisions_in, described
from memories.models import Action, Change, Decision, Memory, Repeat, State, Status
from memories.services import decision_log, reversal
from memories.services.rewind import Rewind, find_cycle, last_to_change, retired_by_the_expired

# Their follow-ups do not depend on each other, so one that must stay keeps no other.
COLLECTIONS = (Action.BULK, Action.IMPORT)

# What goes or stays as a whole: a decision with its follow-ups, or one row of an import.
Item = Decision | Change


@dataclass(frozen=True)
class Move:
    memory: Memory
    before: State
    after: State
    judged_again: bool
    """It lost only to what is reverted."""


@dataclass(frozen=True)
class LeftAlone:
    decision: Decision
    memory: Memory
    blocker: Decision
    """The later decision that changed or repeated `memory`."""


@dataclass(frozen=True)
class Rollback:
    """What a rollback does, or would do. Each list is newest first."""

    reverted: list[Decision]
    moves: list[Move]
    left_alone: list[LeftAlone]
    through: int
    """The number of the last decision that could have been selected."""
    decision: Decision | None = None
    """None for a preview, and when there was nothing to revert."""

    @property
    def is_empty(self) -> bool:
        return not (self.reverted or self.moves)

    @property
    def returning(self) -> int:
        return sum(move.after.status == Status.ACTIVE != move.before.status for move in self.moves)

    @property
    def leaving(self) -> int:
        return sum(move.before.status == Status.ACTIVE != move.after.status for move in self.moves)

    @property
    def token(self) -> str:
        """The same for two rollbacks only if they do the same."""
        digest = hashlib.sha256()
        for decision in self.reverted:
            digest.update(decision.pk.bytes)
        for move in self.moves:
            digest.update(f"{move.memory.pk}{move.before}{move.after}".encode())
        return f"{self.through}-{digest.hexdigest()[:32]}"


def preview_rollback(*, actor: Actor, selection: Selection) -> Rollback:
    actor.require_admin("roll back decisions")
    return _plan(actor, selection, decision_log.latest_number(actor.organisation))[0]


def roll_back(*, actor: Actor, selection: Selection, token: str = "", note: str = "") -> Rollback:
    """With a preview's `token`, it does exactly what that preview showed, or nothing."""
    actor.require_admin("roll back decisions")
    with decision_log.locked(actor.organisation):
        rollback, reversion = _plan(
            actor, selection, _through(token) if token else decision_log.latest_number(actor.organisation)
        )
        if token and token != rollback.token:
            raise WrongState("These memories have changed since the preview, so nothing was rolled back.")
        if rollback.is_empty:
            return rollback
        summary = f"Rolled back {described(selection, actor=actor)}."
        decision = reversal.apply(reversion, actor=actor, action=Action.ROLLBACK, note=note or summary)
        apply_effects(decision, also_check=reversion.to_judge_again)
        audit(actor, "rollback", summary)
    return replace(rollback, decision=decision)


def list_rollbacks(actor: Actor) -> QuerySet[Decision]:
    actor.require_staff("read the decision log")
    rollbacks = actor.organisation.decisions.filter(action=Action.ROLLBACK).annotate(size=Count("reverted"))
    return rollbacks.select_related("note").prefetch_related("reversals__undo").order_by("-number")


def _through(token: str) -> int:
    number = token.partition("-")[0]
    if not (number.isdecimal() and len(number) < 19):
        raise Invalid.field("token", "Send the token of a preview as it is.")
    return int(number)


def _plan(actor: Actor, selection: Selection, through: int) -> tuple[Rollback, reversal.Reversion]:
    decisions = decisions_in(selection, actor=actor, through=through)
    heads = _heads(decisions)
    rewind = Rewind(decisions, vouching=Repeat.objects.all())
    left = _leave_blocked(rewind, heads)
    reverted = _wholly_reverted(heads, staying={entry.decision for entry in left.values()})
    reversion = reversal.plan(rewind, reverted)
    moves = [
        Move(memory, memory.state, state, memory in reversion.to_judge_again)
        for memory, state in reversion.states.items()
        if state != memory.state
    ]
    # The rows that an earlier rollback took from a batch that had to stay are gone already.
    listed = [
        entry for item, entry in left.items() if isinstance(item, Decision) or entry.blocker.action != Action.ROLLBACK
    ]
    rollback = Rollback(
        reverted=reverted,
        moves=moves[::-1],
        left_alone=sorted(listed, key=lambda entry: (-entry.decision.number, entry.memory.pk)),
        through=through,
    )
    return rollback, reversion


def _heads(decisions: Collection[Decision]) -> dict[Decision, Decision]:
    """Maps each decision to the first of its item. They come oldest first, so a cause precedes its follow-ups."""
    by_id = {decision.pk: decision for decision in decisions}
    heads: dict[Decision, Decision] = {}
    for decision in decisions:
        cause = decision.cause_id and by_id.get(decision.cause_id)
        heads[decision] = heads[cause] if cause and cause.action not in COLLECTIONS else decision
    return heads


def _leave_blocked(rewind: Rewind, heads: Mapping[Decision, Decision]) -> dict[Item, LeftAlone]:
    """Take out of `rewind` each item that a later decision depends on. One that stays may block earlier ones."""

    def item_of(change: Change) -> Item:
        return change if change.decision.action == Action.IMPORT else heads[change.decision]

    changes_of: dict[Item, list[Change]] = defaultdict(list)
    for change in rewind.changes:
        changes_of[item_of(change)].append(change)
    left: dict[Item, LeftAlone] = {}
    in_doubt = {change.memory for change in rewind.changes}
    while obstacles := list(rewind.obstacles(in_doubt)) or _leading_to_bad_links(rewind):
        in_doubt = set()
        for change, blocker in sorted(obstacles, key=lambda obstacle: -obstacle[1].number):
            if (item := item_of(change)) not in left:
                left[item] = LeftAlone(heads[change.decision], change.memory, blocker)
                rewind.changes.difference_update(changes_of[item])
                in_doubt.update(kept.memory for kept in changes_of[item])
    return left


def _leading_to_bad_links(rewind: Rewind) -> list[tuple[Change, Decision]]:
    states = rewind.earlier_states()
    if not (at_fault := find_cycle(states) or retired_by_the_expired(states)):
        return []
    blocker = last_to_change(at_fault)
    return [(change, blocker) for change in rewind.changes if change.memory_id in at_fault and change.is_effective]


def _wholly_reverted(heads: Mapping[Decision, Decision], *, staying: Collection[Decision]) -> list[Decision]:
    """The decisions of which nothing stays, newest first. A bulk action or an import stands while a part does."""
    reverted, still_causes = [], set()
    for decision in reversed(list(heads)):
        if heads[decision] in staying or decision.pk in still_causes:
            still_causes.add(decision.cause_id)
        else:
            reverted.append(decision)
    return reverted
