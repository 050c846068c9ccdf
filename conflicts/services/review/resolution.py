"""A person, or a key, decides a conflict."""

from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime
from uuid import UUID

from accounts.actors import Actor
from common.errors import Forbidden, Invalid, WrongState
from common.lookups import find
from conflicts.models import Choice, Conflict, Ruling
from conflicts.services.effects.decisions import apply_effects
from conflicts.services.review import plans
from conflicts.services.review.cases import in_case_of
from conflicts.services.review.merging import refuse_if_it_leaves_others_out
from conflicts.services.review.queue import case_of
from conflicts.services.review.staleness import Shown, overtaken, require_as_shown
from conflicts.services.triage.trust import pause_distrusted_rules
from memories import access
from memories.models import Action, Decision, Memory, Status
from memories.period import Period
from memories.reach import Scope
from memories.services import decision_log, reversal, vectors


def get_conflict(actor: Actor, conflict_id: UUID | str) -> Conflict:
    return find(Conflict.objects.visible_to(actor).select_related("old", "new", "claimed_by"), conflict_id)


def resolve_conflict(
    *,
    actor: Actor,
    conflict_id: UUID | str,
    action: str,
    actions: Mapping[str, str] | None = None,
    manual_content: str = "",
    manual_type: str = "",
    manual_period: Period | None = None,
    changed_at: datetime | None = None,
    note: str = "",
    not_a_conflict: bool = False,
    expire: bool = False,
    cause: Decision | None = None,
    shown: Shown | None = None,
) -> Decision:
    """Decide an open conflict, or overturn what a policy or a rule decided.

    `actions` gives other conflicts of the same write an action of their own, by id. With `expire`, the losers expire.
    With `changed_at`, keeping both ends the old memory there and begins the new.
    """
    actions = actions or {}
    action = actions.get(str(conflict_id), action)
    if not_a_conflict and action != Choice.KEEP_BOTH:
        raise Invalid.field("not_a_conflict", "This goes only with keep_both.")
    if changed_at and (not_a_conflict or action != Choice.KEEP_BOTH):
        raise Invalid.field("changed_at", "This goes only with keep_both, and not with not_a_conflict.")
    if manual_period and manual_period.is_empty:
        raise Invalid.field("manual_valid_to", "The end must be after the start.")
    if action == Choice.MANUAL and not manual_content.strip():
        raise Invalid.field("manual_content", "The manual action needs the text that replaces both memories.")
    indexed: AbstractContextManager[UUID | None] = nullcontext()
    if action == Choice.MANUAL:
        indexed = vectors.indexed_ahead(manual_content, replacing=get_conflict(actor, conflict_id).new)

    with indexed as replacement_id, decision_log.locked(actor.organisation):
        conflict = get_conflict(actor, conflict_id)
        _authorise(actor, conflict)
        group = plans.review_group(conflict)
        if shown:
            require_as_shown(actor, shown, deciding=group)
        _require_decidable(conflict, action)
        if strangers := actions.keys() - {str(member.pk) for member in group}:
            raise Invalid.field("actions", f"{min(strangers)} is not a conflict of the same write.")
        choices = {
            member: actions.get(str(member.pk), choice)
            for member, choice in plans.choice_for_group(group, action).items()
        }
        if set(choices.values()) == {Choice.MANUAL}:
            refuse_if_it_leaves_others_out(group, manual_content)
        replacement = plans.replacement_for(group, content=manual_content, type=manual_type, period=manual_period)
        replacement.pk = replacement_id or replacement.pk
        states = plans.plan_choices(choices, replacement)
        if changed_at:
            states = plans.with_change_at(changed_at, states, choices)
        if expire:
            states = plans.expiring_losers(states)
        decision = decision_log.apply(actor=actor, action=Action(action), states=states, note=note, cause=cause)
        _record_rulings(choices, decision, not_a_conflict=not_a_conflict)
    return decision


def keep_one(
    *, actor: Actor, keep: UUID | str, retire: Collection[UUID | str], note: str = "", shown: Shown | None = None
) -> Decision:
    """Settle several versions of one fact at once. Naming the losers keeps out any version that arrived unseen."""
    actor.require_reviewer("decide conflicts")
    with decision_log.locked(actor.organisation):
        if shown:
            require_as_shown(actor, shown)
        memories = Memory.objects.visible_to(actor)
        winner = find(memories, keep)
        losers = {find(memories, pk) for pk in retire} - {winner}
        if not losers:
            raise Invalid.field("retire", "Name at least one other version.")
        if any(loser.user_id != winner.user_id for loser in losers):
            raise Invalid.field("retire", "These versions are not all about the same user.")
        conflicts = list(Conflict.objects.involving([winner, *losers]).open().with_sides())
        disputed = {side for conflict in conflicts for side in conflict.sides}
        if settled := {winner, *losers} - disputed:
            raise overtaken("One of these versions is no longer in dispute.", settled)
        if winner.has_lapsed:
            raise WrongState("The version to keep has expired, and an expired memory retires nothing.")
        decision = decision_log.apply(
            actor=actor, action=Action.KEEP_ONE, states=plans.plan_keep_one(winner, losers), note=note
        )
        won = [c for c in conflicts if winner in c.sides and c.other_side(winner) in losers]
        _record_rulings({conflict: conflict.choice_keeping(winner) for conflict in won}, decision)
    return decision


def split_off(
    *,
    actor: Actor,
    memory_ids: Collection[UUID | str],
    conflict_id: UUID | str,
    note: str = "",
    shown: Shown | None = None,
) -> Decision:
    """These claims are about something else: their conflicts with the rest of this conflict's case are none."""
    actor.require_reviewer("decide conflicts")
    with decision_log.locked(actor.organisation):
        conflict = get_conflict(actor, conflict_id)
        case = Conflict.objects.filter(in_case_of(conflict)).open().high().with_sides().order_by("number")
        leaving = {find(Memory.objects.visible_to(actor), pk) for pk in memory_ids}
        across = [member for member in case if len(leaving.intersection(member.sides)) == 1]
        if shown:
            require_as_shown(actor, shown, deciding=[member for member in case_of(conflict) if member in across])
        if leaving - {side for member in case for side in member.sides} or not across:
            raise WrongState("Name some of the claims that are now in dispute in this case, and not all of them.")
        holding = Conflict.objects.filter(holds_write=True).exclude(pk__in=[member.pk for member in across])
        states = {side: side.state for member in across for side in member.sides}
        for held in [side for side in states if side.is_held and not holding.involving([side]).exists()]:
            states |= plans.releasing(held)
        decision = decision_log.apply(actor=actor, action=Action.KEEP_BOTH, states=states, note=note)
        _record_rulings(dict.fromkeys(across, Choice.KEEP_BOTH), decision, not_a_conflict=True)
    return decision


def remove_what_is_left(*, actor: Actor, conflict: Conflict, note: str, cause: Decision) -> Decision:
    """`remove_both` for a conflict that an earlier item of the same bulk action has closed. It holds the lock."""
    states = {side: side.state.moved_to(Status.REMOVED) if side.is_live else side.state for side in conflict.sides}
    decision = decision_log.apply(actor=actor, action=Action.REMOVE_BOTH, states=states, note=note, cause=cause)
    _record_rulings({conflict: Choice.REMOVE_BOTH}, decision)
    return decision


def _record_rulings(choices: Mapping[Conflict, str], decision: Decision, *, not_a_conflict: bool = False) -> None:
    Ruling.objects.bulk_create(
        Ruling(
            conflict=conflict,
            decision=decision,
            choice=choice,
            not_a_conflict=not_a_conflict and choice == Choice.KEEP_BOTH,
        )
        for conflict, choice in choices.items()
    )
    apply_effects(decision)
    pause_distrusted_rules(list(choices))


def _authorise(actor: Actor, conflict: Conflict) -> None:
    if not actor.is_agent:
        actor.require_reviewer("decide conflicts")
    # Both being private makes them one agent's, and an agent sees no other agent's private memories.
    elif conflict.settled_by_policy or any(side.scope != Scope.PRIVATE or side.is_held for side in conflict.sides):
        raise Forbidden("An agent key may resolve only a conflict between its own private memories, with neither held.")
    for side in conflict.sides:
        access.require_within_pins(actor, side)


def _require_decidable(conflict: Conflict, action: str) -> None:
    objection = plans.objection_to(conflict, action)
    if objection and conflict.ruling:
        raise WrongState(objection, decision_id=conflict.ruling.decision_id)
    if objection:
        raise overtaken(objection, conflict.sides)
    if conflict.ruling and (blocker := reversal.find_blocker([conflict.ruling.decision])):
        raise reversal.blocked_by(blocker)
