"""The demo team's past reviews, which give the overview, the backtests and a proposed rule something to go by."""

import tomllib
from collections.abc import Iterator
from datetime import timedelta
from importlib.resources import files
from typing import Any

from accounts.actors import Actor
from accounts.models import Role
from accounts.services.keys import create_key, revoke_key
from conflicts.models import Choice, Conflict, PendingCheck
from conflicts.services.detection.background_checks import run_due_checks
from conflicts.services.detection.idempotency import IdempotencyKey
from conflicts.services.detection.writing import write_memory
from conflicts.services.review.resolution import resolve_conflict
from conflicts.services.triage.spot_checks import AWAITING_AN_ANSWER, answer_spot_check
from memories.models import Memory
from policies.rules import create_rule, list_rules

BETWEEN_UPDATES = timedelta(hours=40)


def load_history(actor: Actor) -> None:
    history = tomllib.loads(files(__package__).joinpath("history.toml").read_text(encoding="utf-8"))
    reviewed, settled = history["reviewed"], history["settled"]
    key, _ = create_key(actor=actor, name="Demo reviews", role=Role.REVIEWER)
    reviewer, conflicts = Actor.for_key(key), Conflict.objects.visible_to(actor)

    for memory in _updates(actor, reviewed):
        for conflict in conflicts.filter(new=memory).open().high():
            choice = Choice.KEEP_OLD if memory.content == reviewed["kept_old"] else Choice.KEEP_NEW
            resolve_conflict(actor=reviewer, conflict_id=conflict.pk, action=choice)

    if not list_rules(actor).exists():
        create_rule(actor=actor, **settled["rule"])
    updates = list(_updates(actor, settled))
    for conflict in list(conflicts.filter(AWAITING_AN_ANSWER, new__in=updates).order_by("number"))[:-1]:
        answer_spot_check(actor=reviewer, conflict_id=conflict.pk, agreed=True)
    revoke_key(actor=actor, key_id=key.pk)


def finish_checks(actor: Actor) -> None:
    while PendingCheck.objects.filter(memory__organisation=actor.organisation, attempts=0).exists():
        run_due_checks()


def _updates(actor: Actor, part: dict[str, Any]) -> Iterator[Memory]:
    """Write each value of a part's facts, and yield its memory. Each is checked before the next is written."""
    rounds = list(zip(*part["facts"].values(), strict=True))
    for number, values in enumerate(rounds):
        stated_at = actor.organisation.created_at - BETWEEN_UPDATES * (len(rounds) - number)
        for sentence, value in zip(part["facts"], values, strict=True):
            content = sentence.format(value)
            fields = {"content": content, "agent": part["agent"], "workflow": part["workflow"], "stated_at": stated_at}
            result = write_memory(actor=actor, idempotency_key=IdempotencyKey(content), **fields)
            finish_checks(actor)
            yield result.memory
