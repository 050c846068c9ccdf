"""The one way to create a memory or change its state, and the lock that puts all such changes in a row."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import connection, transaction
from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.utils import timezone

from accounts.actors import Actor
from accounts.models import Organisation
from common import lanes
from common.db import Differs, can_release_connection
from memories.models import Action, Change, Decision, Memory, Note, State, Status
from memories.models.decision import REVERSING_ACTIONS
from memories.models.state import STATE_COLUMNS

TICK = timedelta(microseconds=1)


@contextmanager
def locked(organisation: Organisation) -> Iterator[None]:
    """A transaction in which nobody else changes this organisation's memories. Never run a model inside it."""
    # In a web process, few may wait for one lock, or they would use up the connections that all organisations share.
    turn = lanes.CHANGES.turn_for(organisation.pk) if can_release_connection() else nullcontext()
    with turn, transaction.atomic():
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [organisation.pk.int % 2**63])
        yield


def latest_number(organisation: Organisation) -> int:
    """While this stays the same, so does the state of every memory in the organisation."""
    return organisation.decisions.order_by("-number").values_list("number", flat=True).first() or 0


def changed_since(organisation: Organisation, number: int, *, limit: int) -> list[UUID]:
    """The memories of the changes that were logged after this decision."""
    changes = Change.objects.filter(decision__organisation=organisation, decision__number__gt=number)
    return list(changes.order_by().values_list("memory", flat=True)[:limit])


def apply(
    *,
    actor: Actor,
    action: Action,
    states: Mapping[Memory, State],
    note: str = "",
    policy: str = "",
    rule: str = "",
    cause: Decision | None = None,
) -> Decision:
    """Put each memory in its new state, saving those that are new, and log it. The caller holds `locked`."""
    if action not in REVERSING_ACTIONS:
        _check_successors(states)
    previous = actor.organisation.decisions.order_by("-number").values_list("number", "created_at", named=True).first()
    decision = Decision.objects.create(
        organisation=actor.organisation,
        number=previous.number + 1 if previous else 1,
        # Times follow the log's order even when two machines' clocks differ, because as-of recall goes by them.
        created_at=max(timezone.now(), previous.created_at + TICK) if previous else timezone.now(),
        action=action,
        actor_kind=actor.kind,
        actor_name=actor.name,
        user=actor.user,
        key=actor.key,
        by_agent_key=actor.is_agent,
        agent=actor.agent,
        policy=policy,
        rule=rule,
        cause=cause,
    )
    changes = [
        Change.between(_present_state(memory), state, decision=decision, memory=memory)
        for memory, state in states.items()
    ]
    _save(decision, changes)
    if note:
        Note.objects.create(decision=decision, text=note)
    return decision


def unlike_their_last_change(memories: QuerySet[Memory]) -> QuerySet[Memory]:
    """Those that are not in the state that the log last gave them. There should be none."""
    last = Change.objects.filter(memory=OuterRef("pk")).order_by("-decision__number")
    same = [~Differs(f"{column}_after", OuterRef(column)) for column in STATE_COLUMNS]
    agrees = Change.objects.filter(*same, pk=OuterRef("last_change"))
    return memories.alias(last_change=Subquery(last.values("pk")[:1])).exclude(Exists(agrees))


def erased_fields() -> dict[str, Any]:
    return {"content": "", "tags": [], "source": "", "fact_key": "", "metadata": {}, "file": "", "line": None}


def _present_state(memory: Memory) -> State:
    return memory.state if memory.is_stored else replace(memory.state, status="")


def _save(decision: Decision, changes: list[Change]) -> None:
    emptied: dict[str, Any] = erased_fields() if decision.action == Action.ERASE else {}
    for change in changes:
        for field, value in (change.after.as_fields() | emptied).items():
            setattr(change.memory, field, value)
        if change.is_creation:
            change.memory.created_at = decision.created_at
    Memory.objects.bulk_create(change.memory for change in changes if change.is_creation)
    Change.objects.bulk_create(changes, batch_size=1000)

    if moved := [change for change in changes if change.before != change.after and not change.is_creation]:
        states = moved[0].after.as_fields() if len(moved) == 1 else _states_logged_by(decision)
        Memory.objects.filter(pk__in=[change.memory_id for change in moved]).update(**states, **emptied)


def _states_logged_by(decision: Decision) -> dict[str, Any]:
    """Copying from the log takes one query, however many different states there are."""
    logged = decision.changes.filter(memory=OuterRef("pk")).order_by()
    return {field: Subquery(logged.values(f"{field}_after")) for field in STATE_COLUMNS}


def _check_successors(states: Mapping[Memory, State]) -> None:
    """Only an active memory of the same user supersedes. An active one has no link, so no cycle can form either."""
    links = {
        memory: state.superseded_by
        for memory, state in states.items()
        if state.superseded_by and state.superseded_by != memory.superseded_by_id
    }
    if not links:
        return
    stored = Memory.objects.filter(pk__in=links.values()).values_list("pk", "status", "user_id")
    successors = {pk: (status, user_id) for pk, status, user_id in stored}
    successors |= {memory.pk: (state.status, memory.user_id) for memory, state in states.items()}
    if any(successors[pk] != (Status.ACTIVE, memory.user_id) for memory, pk in links.items()):
        raise ValueError("A memory can be superseded only by an active one of the same user.")
