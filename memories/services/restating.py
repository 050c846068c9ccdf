"""Repeats: logging them, and working out what memories' times are without some of them."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from uuid import UUID

from django.db.models import OuterRef, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce

from accounts.actors import Actor
from memories.models import Action, Change, Decision, Memory, Repeat, State, Times
from memories.models.decision import REVERSING_ACTIONS, stands
from memories.services import decision_log


def restate(*, actor: Actor, pairs: Sequence[tuple[Memory, Memory]], cause: Decision | None = None) -> Decision:
    """Log that each stored memory was said again, as the draft beside it. The caller holds the lock."""
    repeats = [_repeat_of(memory, draft) for memory, draft in pairs]
    states: dict[Memory, State] = {}
    for repeat in repeats:
        state = states.get(repeat.memory, repeat.memory.state)
        states[repeat.memory] = state.with_times(repeat.applied_to(state.times))
    decision = decision_log.apply(actor=actor, action=Action.REPEAT, states=states, cause=cause)
    for repeat in repeats:
        repeat.decision = decision
    Repeat.objects.bulk_create(repeats)
    if any(repeat.fact_key for repeat in repeats):
        update_adopted_keys(decision.repeats.all())
        for memory in states:
            memory.refresh_from_db(fields=["fact_key"])
    return decision


def update_adopted_keys(repeats: QuerySet[Repeat]) -> None:
    """A memory that was written without a key has that of its first standing repeat to bring one."""
    keyed = Repeat.objects.filter(stands("decision"), memory=OuterRef("pk")).exclude(fact_key="")
    adopters = Memory.objects.filter(pk__in=repeats.exclude(fact_key="").values("memory"))
    adopters.update(fact_key=Coalesce(Subquery(keyed.values("fact_key")[:1]), Value("")))


def replayed_times(memories: Collection[Memory], *, supposing: Mapping[UUID, bool]) -> dict[Memory, Times]:
    """The times that the standing decisions give these memories. `supposing` says whether some decisions stand."""
    by_id = {memory.pk: memory for memory in memories}
    repeats = defaultdict(list)
    for repeat in Repeat.objects.filter(memory__in=by_id):
        repeat.memory = by_id[repeat.memory_id]
        repeats[repeat.decision_id, repeat.memory_id].append(repeat)
    changes = Change.objects.filter(memory__in=by_id).exclude(decision__action__in=REVERSING_ACTIONS)

    times: dict[Memory, Times] = {}
    for change in changes.annotate(stands=stands("decision")).order_by("decision__number"):
        memory = by_id[change.memory_id]
        if change.is_creation:
            times[memory] = change.after.times
        elif not supposing.get(change.decision_id, change.stands):
            continue
        elif said_again := repeats[change.decision_id, memory.pk]:
            for repeat in said_again:
                times[memory] = repeat.applied_to(times[memory])
        elif change.expires_at_before != change.expires_at_after:
            times[memory] = replace(times[memory], expires_at=change.expires_at_after)
    return times


def _repeat_of(memory: Memory, draft: Memory) -> Repeat:
    brings_key = bool(draft.fact_key) and (not memory.fact_key or memory.repeats.exclude(fact_key="").exists())
    return Repeat(
        memory=memory,
        agent=draft.agent,
        stated_at=draft.stated_at,
        expires_at=draft.expires_at,
        fact_key=draft.fact_key if brings_key else "",
    )
