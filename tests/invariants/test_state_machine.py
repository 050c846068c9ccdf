"""Random stories of all that can happen to memories, with the invariants checked after every step."""

import os
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import cycle, product

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from accounts.actors import AUTOMATIC
from common.errors import Invalid, NotFound, Unavailable, WrongState
from conflicts.grouping import assign_cases
from conflicts.judges import build_judge
from conflicts.judges.base import JudgeError
from conflicts.models import Choice, Conflict, Ruling
from conflicts.services import erasure, lifecycle
from conflicts.services.detection.writing import check_memory, write_memory
from conflicts.services.review import queue
from conflicts.services.review.resolution import keep_one, resolve_conflict
from conflicts.services.review.undo import undo_decision
from conflicts.services.triage.timed import settle_due_reviews
from insights.services.rollback import preview_rollback, roll_back
from insights.services.selection import Selection
from memories.models import Change, Decision, Memory
from memories.models.decision import stands
from memories.services.past import listed_at
from memories.services.recall import recall
from memory_project import doctor
from policies.behaviours import PolicyName
from policies.models import SETTLING, Then, TriageRule
from policies.rules import create_rule
from policies.services import set_policy
from tests.support.judge import claims_in
from tests.support.team import Team, run_checks_now

claims = st.builds(
    "{} is {}".format, st.sampled_from(["room", "room", "day"]), st.sampled_from(["1", "2", "3", "maybe 4"])
)
texts = st.lists(claims, min_size=1, max_size=2).map("; ".join)
picks = st.integers(0, 1000)
policies = st.sampled_from([*PolicyName.values, PolicyName.HUMAN_IN_LOOP, PolicyName.TIMESTAMP_WINS])
agents = st.sampled_from(["ann", "bob"])
DAYS = [datetime(year, 1, 1, tzinfo=UTC) for year in (2020, 2021)]
USERS = ["", "cai", "dee"]
# In hours from the story's beginning, so that some begin and end while it runs.
periods = st.sampled_from([(None, None)] * 5 + [(None, -1), (-1, None), (3, None), (None, 3), (-9, 3)])
writes = st.fixed_dictionaries(
    {"content": texts, "agent": agents, "role": st.sampled_from(["executor", "planner"])},
    optional={
        "scope": st.sampled_from(["team", "private"]),
        "workflow": st.sampled_from(["", "launch"]),
        "stated_at": st.sampled_from(DAYS),
        "hours_to_live": st.sampled_from([-1, 1, 1, 3]),
        "period": periods,
        "type": st.just("event"),
        "user_id": st.sampled_from(USERS),
    },
)


def pick(rows, number):
    rows = list(rows)
    return rows[number % len(rows)] if rows else None


def states():
    return {memory.pk: memory.state for memory in Memory.objects.all()}


def retiring_without_a_person():
    rulings = Ruling.objects.filter(decision__actor_kind__in=AUTOMATIC, choice__in=[Choice.KEEP_OLD, Choice.KEEP_NEW])
    return rulings.select_related("conflict__old", "conflict__new")


def are_events_of_two_days(one, other):
    return one.type == other.type == "event" and one.stated_at.date() != other.stated_at.date()


class Story(RuleBasedStateMachine):
    def __init__(self, clock):
        super().__init__()
        self.clock = clock
        self.transaction = transaction.atomic()
        self.transaction.__enter__()
        self.judge = build_judge()
        self.judge.reset()
        self.admin = Team("Story").system
        self.began = timezone.now()
        self.readers = cycle(product(["ann", "bob"], USERS))
        self.users = {}
        self.acknowledged = {}
        self.numbers = {}
        self.statements = {}
        self.recalled_at = {}

    def teardown(self):
        transaction.set_rollback(True)
        self.transaction.__exit__(None, None, None)

    def _moment(self, hours):
        return hours and self.began + timedelta(hours=hours)

    @initialize(
        policy=policies,
        usual=st.fixed_dictionaries({"user_id": st.sampled_from(USERS), "type": st.sampled_from(["fact", "event"])}),
        opening=st.lists(writes, min_size=3, max_size=5),
    )
    def begin(self, policy, usual, opening):
        """Most writes of a story share a user and a type, or too few of them would meet."""
        self.usual = usual
        self.change_policy(policy)
        for fields in opening:
            self.write(fields, None)

    @rule(policy=policies)
    def change_policy(self, policy):
        set_policy(actor=self.admin, name=policy)

    @rule(
        then=st.sampled_from(Then.values),
        when=st.fixed_dictionaries({}, optional={"same_agent": st.booleans(), "agent": agents}),
        waits=st.booleans(),
    )
    def add_rule(self, then, when, waits):
        after_hours = 1 if waits and then in SETTLING else None
        name = f"rule {TriageRule.objects.count()}"
        create_rule(actor=self.admin, name=name, when=when, then=then, after_hours=after_hours, position=0)

    @rule(fields=writes, target_number=st.none() | st.none() | picks)
    def write(self, fields, target_number):
        replaced = target_number and pick(Memory.objects.active().order_by("created_at"), target_number)
        self._write(**self.usual | fields, replaced=replaced or None)

    @rule(fields=writes, number=picks)
    def repeat(self, fields, number):
        if memory := pick(Memory.objects.exclude(status="erased").order_by("created_at"), number):
            author = {"agent": memory.agent} if memory.scope == "private" else {}
            same = {name: getattr(memory, name) for name in ("content", "scope", "workflow")}
            self._write(**{"user_id": memory.user_id} | fields | author | same)

    @rule(
        policy=st.sampled_from([PolicyName.TIMESTAMP_WINS, PolicyName.PLANNER_WINS]),
        agent=agents,
        days=st.permutations(DAYS),
    )
    def report_two_events(self, policy, agent, days):
        """Chance alone seldom brings two events before a policy that retires."""
        self.change_policy(policy)
        for role, day in zip(["planner", "executor"], days, strict=True):
            fields = {"content": f"run is {role}", "type": "event", "stated_at": day}
            self._write(**self.usual | fields, agent=agent, role=role)

    def _write(self, hours_to_live=None, period=(None, None), replaced=None, **fields):
        """A dry check changes nothing and foretells the write, and an expired write changes no other memory."""
        fields.setdefault("stated_at", timezone.now())
        fields["expires_at"] = hours_to_live and timezone.now() + timedelta(hours=hours_to_live)
        fields["valid_from"], fields["valid_to"] = map(self._moment, period)
        fields["supersedes"], user = replaced and replaced.pk, fields["user_id"]
        before, foretold = states(), None
        try:
            with suppress(Unavailable):  # The judge is down.
                foretold = check_memory(actor=self.admin, **fields).plan
        except (NotFound, Invalid):
            assert replaced.user_id != user or (replaced.scope == "private" and replaced.agent != fields["agent"])
            return
        assert states() == before

        result = write_memory(actor=self.admin, **fields)

        memory = result.memory
        assert self.users.setdefault(memory.pk, user) == user, "It counted as a repeat of another user's memory."
        assert {self.users[pk] for pk, state in states().items() if state != before.get(pk)} <= {user}
        if foretold:
            assert (foretold.fate.status, foretold.is_duplicate) == (memory.status, result.is_duplicate)
            assert set(foretold.fate.beats) <= set(result.superseded)
        if memory.pk not in before and memory.has_lapsed:
            assert states() == before | {memory.pk: memory.state}
        self.acknowledged[memory.pk] = fields["content"]
        if memory.pk not in before or memory.is_live:
            self.statements[Decision.objects.latest("number").pk] = fields["stated_at"], fields["expires_at"]

    @rule(hours=st.sampled_from([2, 4]), then_sweep=st.booleans())
    def let_time_pass(self, hours, then_sweep):
        self.clock.skip(hours=hours)
        if then_sweep:
            lifecycle.expire_due_memories()
            settle_due_reviews()

    @rule(
        selection=st.builds(Selection, agent=agents)
        | st.sampled_from([Selection(policy="timestamp_wins"), Selection(rule="rule 0")]),
        number=st.none() | picks,
        then_undo=st.booleans(),
    )
    def roll_back(self, selection, number, then_undo):
        """It does what its preview said."""
        since = number and pick(Decision.objects.order_by("number"), number).created_at
        selection = replace(selection, since=since or None)
        preview, before = preview_rollback(actor=self.admin, selection=selection), states()

        def confirm(actor):
            decision = roll_back(actor=actor, selection=selection, token=preview.token).decision
            assert states() == before | {move.memory.pk: move.after for move in preview.moves}
            return decision

        self._decide(confirm, then_undo and not preview.is_empty)

    @rule(failing=st.booleans())
    def work(self, failing):
        self.judge.failure = JudgeError("down") if failing else None
        run_checks_now()

    @rule(
        number=picks,
        action=st.sampled_from([*Choice.values, Choice.KEEP_BOTH]),
        text=texts,
        changed=st.sampled_from([None, -2, 2]),
        then_undo=st.booleans(),
    )
    def resolve(self, number, action, text, changed, then_undo):
        conflict = pick(Conflict.objects.exclude(status="obsolete").order_by("number"), number)
        changed_at = self._moment(changed) if action == Choice.KEEP_BOTH else None

        def decide(actor):
            before = states()
            try:
                decision = resolve_conflict(
                    actor=actor, conflict_id=conflict.pk, action=action, manual_content=text, changed_at=changed_at
                )
            except Invalid as refusal:
                if not changed_at:
                    raise
                raise WrongState("The change falls outside a side's period.") from refusal
            if action == Choice.MANUAL:
                self._note_replacement(decision, before)
            return decision

        if conflict:
            self._decide(decide, then_undo)

    def _note_replacement(self, decision, before):
        """It is about the user of the sides, and expires with the last of them."""
        replacement = decision.changes.get(status_before="").memory
        sides = {pk for pair in decision.rulings.values_list("conflict__old", "conflict__new") for pk in pair}
        (self.users[replacement.pk],) = {self.users[pk] for pk in sides}
        ends = [before[pk].times.expires_at for pk in sides]
        all_will_expire = all(end and end > timezone.now() for end in ends)
        self.statements[decision.pk] = replacement.stated_at, max(ends) if all_will_expire else None

    @rule(number=picks, then_undo=st.booleans())
    def keep_one_version(self, number, then_undo):
        if conflict := pick(Conflict.objects.open().order_by("number"), number):
            versions = [side.pk for member in queue.case_of(conflict) for side in member.sides]
            self._decide(keep_one, then_undo, keep=pick(versions, number), retire=versions)

    @rule(number=picks, then_undo=st.booleans())
    def delete_or_restore(self, number, then_undo):
        memory = pick(Memory.objects.order_by("created_at"), number)
        service = lifecycle.delete_memory if memory.is_live else lifecycle.restore_memory
        self._decide(service, then_undo, memory_id=memory.pk)

    @rule(number=picks)
    def erase(self, number):
        memory = pick(Memory.objects.order_by("created_at"), number)
        self._decide(erasure.erase_memory, False, memory_id=memory.pk)
        self.acknowledged[memory.pk] = ""

    @precondition(lambda self: len(self.users) > 5)  # Or it would end most stories before they had begun.
    @rule(user=st.sampled_from(USERS[1:]))
    def erase_user(self, user):
        before, theirs = states(), [pk for pk, owner in self.users.items() if owner == user]
        erasure.erase_user(actor=self.admin, user_id=user)
        assert states() == before | {pk: replace(before[pk], status="erased") for pk in theirs}
        self.acknowledged |= dict.fromkeys(theirs, "")
        self.users |= dict.fromkeys(theirs, "")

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
            try:
                undo_decision(actor=self.admin, decision_id=decision.pk)
            except WrongState:  # Unless an expired memory would retire another.
                assert Memory.objects.filter(changes__decision=decision, expires_at__lte=timezone.now()).exists()
                return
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

    @invariant()
    def cases_are_as_if_grouped_afresh(self):
        stored = dict(Conflict.objects.values_list("pk", "case"))
        assign_cases(Conflict.objects.all())
        assert dict(Conflict.objects.values_list("pk", "case")) == stored

    @invariant()
    def nothing_joins_two_users(self):
        rows = Memory.objects.values_list("pk", "user_id", "superseded_by", "supersedes")
        assert {pk: user for pk, user, *_ in rows} == self.users
        links = [(pk, other) for pk, _, *others in rows for other in others if other]
        links += Conflict.objects.values_list("old", "new")
        assert [(one, other) for one, other in links if self.users[one] != self.users[other]] == []

    @invariant()
    def recall_gives_what_is_current_for_the_user_and_for_none(self):
        (agent, user), now = next(self.readers), timezone.now()
        hits = recall(actor=self.admin.as_agent(agent).for_user(user), query="room", limit=100)
        assert {hit.memory for hit in hits} == {
            memory
            for memory in Memory.objects.filter(Q(scope="team") | Q(agent=agent), status="active")
            if self.users[memory.pk] in ("", user)
            and (memory.valid_from or now) <= now
            and all(end > now for end in (memory.valid_to, memory.expires_at) if end)
        }

    @invariant()
    def no_policy_retires_an_event_for_another_days(self):
        rulings = retiring_without_a_person()
        assert [ruling for ruling in rulings if are_events_of_two_days(*ruling.conflict.sides)] == []

    @invariant()
    def neither_timestamp_wins_nor_a_rule_retires_an_undisputed_fact(self):
        rulings = retiring_without_a_person().exclude(rule=None, decision__policy="planner_wins")
        for ruling in rulings.exclude(conflict__judge="explicit"):
            old, new = (claims_in(side.content).keys() for side in ruling.conflict.sides)
            assert not (old and new) or (old <= new if ruling.choice == Choice.KEEP_NEW else new <= old)

    @invariant()
    def replaying_the_log_gives_the_present(self):
        replayed = {}
        for change in Change.objects.order_by("decision__number"):
            assert change.is_creation or change.before == replayed[change.memory_id]
            replayed[change.memory_id] = change.after
        assert replayed == states()

    @invariant()
    def times_are_those_of_what_was_said_and_stands(self):
        """Worked out from what this test sent, and not from what the log says of it."""
        expected = {}
        changes = Change.objects.filter(Q(status_before="") | stands("decision")).select_related("decision", "memory")
        for change in changes.order_by("decision__number"):
            memory, decision = change.memory, change.decision
            if change.is_creation:
                expected[memory] = self.statements[decision.pk]
            elif decision.action == "repeat":
                (said, ends), (said_again, ends_again) = expected[memory], self.statements[decision.pk]
                expected[memory] = max(said, said_again), ends and ends_again and max(ends, ends_again)
            elif decision.action == "restore" and change.expires_at_before and not change.expires_at_after:
                expected[memory] = expected[memory][0], None
        assert {memory: (memory.effective_at, memory.expires_at) for memory in expected} == expected

    @invariant()
    def the_past_stays_as_it_was(self):
        self.recalled_at[timezone.now()] = set(Memory.objects.active())
        erased = set(Memory.objects.filter(status="erased"))
        moments = list(self.recalled_at)
        for moment in {moments[len(moments) // 2], *moments[-2:]}:
            assert (
                set(listed_at(Memory.objects.all(), as_of=moment, valid_at=None)) == self.recalled_at[moment] - erased
            )


def test_the_invariants_hold_in_every_story(db, judge, clock):
    run_state_machine_as_test(
        seed(int(os.environ.get("SEED", 2026)))(lambda: Story(clock)),
        settings=settings(
            max_examples=int(os.environ.get("STORIES", 6)),
            stateful_step_count=25,
            deadline=None,
            database=None,
            # Shrinking a story of real queries takes many minutes.
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
