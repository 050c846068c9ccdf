"""Random stories of writes, decisions, failures and undos, with the invariants checked after every step."""

import os
from contextlib import suppress
from datetime import UTC, datetime

from django.db import transaction
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from common.errors import NotFound, WrongState
from conflicts.judges import build_judge
from conflicts.judges.base import JudgeError
from conflicts.models import Choice, Conflict
from conflicts.services import lifecycle
from conflicts.services.detection.writing import write_memory
from conflicts.services.review import queue
from conflicts.services.review.resolution import keep_one, resolve_conflict
from conflicts.services.review.undo import undo_decision
from memories.models import Decision, Memory
from memory_project import doctor
from policies.behaviours import PolicyName
from policies.services import set_policy
from tests.support.team import Team, run_checks_now

claims = st.builds(
    "{} is {}".format, st.sampled_from(["room", "room", "day"]), st.sampled_from(["1", "2", "3", "maybe 4"])
)
texts = st.lists(claims, min_size=1, max_size=2).map("; ".join)
picks = st.integers(0, 1000)
policies = st.sampled_from([*PolicyName.values, PolicyName.HUMAN_IN_LOOP, PolicyName.TIMESTAMP_WINS])
writes = st.fixed_dictionaries(
    {"content": texts, "agent": st.sampled_from(["ann", "bob"]), "role": st.sampled_from(["executor", "planner"])},
    optional={
        "scope": st.sampled_from(["team", "private"]),
        "workflow": st.sampled_from(["", "launch"]),
        "stated_at": st.sampled_from([datetime(year, 1, 1, tzinfo=UTC) for year in (2020, 2021)]),
    },
)


def pick(rows, number):
    rows = list(rows)
    return rows[number % len(rows)] if rows else None


def states():
    return {memory.pk: memory.state for memory in Memory.objects.all()}


class Story(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.transaction = transaction.atomic()
        self.transaction.__enter__()
        self.judge = build_judge()
        self.judge.reset()
        self.admin = Team("Story").system
        self.acknowledged = {}
        self.numbers = {}

    def teardown(self):
        transaction.set_rollback(True)
        self.transaction.__exit__(None, None, None)

    @initialize(policy=policies, opening=st.lists(writes, min_size=3, max_size=5))
    def begin(self, policy, opening):
        self.change_policy(policy)
        for fields in opening:
            self.write(fields, None)

    @rule(policy=policies)
    def change_policy(self, policy):
        set_policy(actor=self.admin, name=policy)

    @rule(fields=writes, target_number=st.none() | st.none() | picks)
    def write(self, fields, target_number):
        replaced = target_number and pick(Memory.objects.active().order_by("created_at"), target_number)
        with suppress(NotFound):  # Another agent's private memory.
            result = write_memory(actor=self.admin, supersedes=replaced.pk if replaced else None, **fields)
            self.acknowledged[result.memory.pk] = fields["content"]

    @rule(failing=st.booleans())
    def work(self, failing):
        self.judge.failure = JudgeError("down") if failing else None
        run_checks_now()

    @rule(number=picks, action=st.sampled_from(Choice.values), text=texts, then_undo=st.booleans())
    def resolve(self, number, action, text, then_undo):
        if conflict := pick(Conflict.objects.exclude(status="obsolete").order_by("number"), number):
            self._decide(resolve_conflict, then_undo, conflict_id=conflict.pk, action=action, manual_content=text)

    @rule(number=picks, then_undo=st.booleans())
    def keep_one_version(self, number, then_undo):
        if conflict := pick(Conflict.objects.open().order_by("number"), number):
            versions = [side.pk for member in queue.cluster_of(conflict) for side in member.sides]
            self._decide(keep_one, then_undo, keep=pick(versions, number), retire=versions)

    @rule(number=picks, then_undo=st.booleans())
    def delete_or_restore(self, number, then_undo):
        memory = pick(Memory.objects.order_by("created_at"), number)
        service = lifecycle.delete_memory if memory.is_live else lifecycle.restore_memory
        self._decide(service, then_undo, memory_id=memory.pk)

    @rule(number=picks)
    def erase(self, number):
        memory = pick(Memory.objects.order_by("created_at"), number)
        self._decide(lifecycle.erase_memory, False, memory_id=memory.pk)
        self.acknowledged[memory.pk] = ""

    @rule(number=picks, then_undo=st.booleans())
    def undo(self, number, then_undo):
        self._decide(undo_decision, then_undo, decision_id=pick(Decision.objects.order_by("-number")[:6], number).pk)

    def _decide(self, service, then_undo, **arguments):
        """A refusal changes nothing, and an undo right after a decision always gives back the state before it."""
        before = states()
        try:
            decision = service(actor=self.admin, **arguments)
        except WrongState:
            assert states() == before
            return
        if then_undo:
            undo_decision(actor=self.admin, decision_id=decision.pk)
            after = states()
            assert {pk: after.pop(pk) for pk in before} == before
            assert {state.status for state in after.values()} <= {"removed"}

    @invariant()
    def the_invariants_hold(self):
        assert [found for found in doctor.examine() if found.offenders] == []
        assert self.acknowledged.items() <= dict(Memory.objects.values_list("pk", "content")).items()
        numbers = dict(Conflict.objects.values_list("pk", "number"))
        assert self.numbers.items() <= numbers.items()
        self.numbers = numbers


def test_the_invariants_hold_in_every_story(db, judge):
    examples = int(os.environ.get("STORIES", 10))
    run_state_machine_as_test(
        seed(2026)(Story),
        settings=settings(
            max_examples=examples,
            stateful_step_count=20,
            deadline=None,
            database=None,
            suppress_health_check=list(HealthCheck),
        ),
    )
