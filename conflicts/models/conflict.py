from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime
from typing import Self

from django.db import models
from django.db.models import F, Q, Value
from django.db.models.functions import Coalesce, Greatest, Least, NullIf
from django.urls import reverse
from django.utils import timezone

from accounts.actors import AUTOMATIC, Actor
from accounts.models import Organisation, User
from common.db import UUIDModel, one_of
from conflicts.judges.advice import Advice, after_reordering, one_after_another, sparing_undisputed
from conflicts.judges.base import Claim, Kind, Recommendation, Severity
from memories import access
from memories.models import Decision, Memory
from policies.behaviours import Clash
from policies.models import TriageRule

# `Conflict.workflow`, for queries.
WORKFLOW = Coalesce(NullIf("new__workflow", Value("")), "old__workflow")
# The number that a conflict's case goes by.
CASE = Coalesce("case", "number")
# In a judge's place, for a held write that is put beside its nearest memory so that a reviewer sees it.
UNCHECKED = "unchecked"
# Likewise, for a write that asks to replace another agent's memory although no judge found a conflict.
EXPLICIT = "explicit"
NO_JUDGE = (UNCHECKED, EXPLICIT)


class ConflictStatus(models.TextChoices):
    OPEN = "open"
    RESOLVED = "resolved"
    OBSOLETE = "obsolete"


# `Conflict.needs_review`, for queries.
NEEDS_REVIEW = Q(status=ConflictStatus.OPEN, severity=Severity.HIGH)


class Choice(models.TextChoices):
    """The five actions on a conflict."""

    KEEP_OLD = "keep_old", "Keep old"
    KEEP_NEW = "keep_new", "Keep new"
    KEEP_BOTH = "keep_both", "Keep both"
    REMOVE_BOTH = "remove_both", "Remove both"
    MANUAL = "manual"


MIRRORED: dict[str, str] = {Choice.KEEP_OLD: Choice.KEEP_NEW, Choice.KEEP_NEW: Choice.KEEP_OLD}


def choice_following(recommendation: str) -> Choice:
    return Choice.MANUAL if recommendation == Recommendation.MERGE else Choice(recommendation)


def claim_of(memory: Memory) -> Claim:
    return Claim(memory.content, memory.effective_at, memory.confidence, memory.provenance, memory.type)


class ConflictQuerySet(models.QuerySet["Conflict"]):
    def readable_by(self, actor: Actor) -> Self:
        """A conflict's explanation quotes both sides, so an agent must be allowed to read both."""
        return self.with_both_sides(access.readable_by, actor).filter(organisation=actor.organisation)

    def with_both_sides(self, condition: Callable[[Actor, str], Q], actor: Actor) -> Self:
        return self.filter(condition(actor, "old__"), condition(actor, "new__"))

    def visible_to(self, actor: Actor) -> Self:
        """An agent follows only the conflicts that it has a side in."""
        conflicts = self.readable_by(actor)
        return conflicts.filter(Q(old__agent=actor.agent) | Q(new__agent=actor.agent)) if actor.agent else conflicts

    def involving(self, memories: Iterable[Memory]) -> Self:
        ids = [memory.pk for memory in memories]
        return self.filter(Q(old__in=ids) | Q(new__in=ids))

    def open(self) -> Self:
        return self.filter(status=ConflictStatus.OPEN)

    def high(self) -> Self:
        return self.filter(severity=Severity.HIGH)

    def with_sides(self) -> Self:
        return self.select_related("old", "new", "ruling__decision__note", "ruling__rule", "rule", "claimed_by")


class Conflict(UUIDModel):
    """Two memories that disagree. `conflicts.services.effects` keeps its status in step with theirs."""

    organisation = models.ForeignKey(Organisation, models.PROTECT, related_name="conflicts", db_index=False)
    number = models.PositiveBigIntegerField(help_text="Counts up within the organisation and never changes.")
    old = models.ForeignKey(Memory, models.PROTECT, related_name="conflicts_as_old", help_text="Arrived first.")
    new = models.ForeignKey(Memory, models.PROTECT, related_name="conflicts_as_new")

    kind = models.CharField(choices=Kind)
    severity = models.CharField(choices=Severity)
    probability = models.FloatField()
    title = models.TextField()
    description = models.TextField()
    recommendation = models.CharField(choices=Recommendation)
    reason = models.TextField()
    merge_text = models.TextField(blank=True)
    partial = models.BooleanField(default=False, help_text="As the judge found. `advice` allows for repeats since.")
    old_says_more = models.BooleanField(default=False, help_text="It also states facts that are not in dispute.")
    new_says_more = models.BooleanField(default=False)
    old_span = models.TextField(blank=True, default="", help_text="Its disputed words, if it says more.")
    new_span = models.TextField(blank=True, default="")
    new_was_later = models.BooleanField(default=True, help_text="Which was said last, when the judge gave its advice.")
    judge = models.CharField()
    judge_version = models.CharField(blank=True)

    status = models.CharField(choices=ConflictStatus, default=ConflictStatus.OPEN)
    ruling = models.OneToOneField("Ruling", models.PROTECT, null=True, related_name="+")
    holds_write = models.BooleanField(default=False, help_text="A held write waits on it, so it heads the queue.")
    was_reopened = models.BooleanField(default=False, help_text="From then on, only a person settles it.")
    case = models.PositiveBigIntegerField(null=True, help_text="The lowest number in its case, if that has several.")
    rule = models.ForeignKey(
        TriageRule, models.PROTECT, null=True, related_name="+", help_text="The one that dealt with it when it arose."
    )
    claimed_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    claimed_until = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    objects = ConflictQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(Least("old", "new"), Greatest("old", "new"), name="one_conflict_per_pair"),
            models.UniqueConstraint(fields=["organisation", "number"], name="conflicts_are_numbered"),
            models.CheckConstraint(condition=~Q(old=F("new")), name="no_memory_conflicts_with_itself"),
            models.CheckConstraint(
                condition=Q(status=ConflictStatus.RESOLVED, ruling__isnull=False)
                | Q(status__in=[ConflictStatus.OPEN, ConflictStatus.OBSOLETE], ruling=None),
                name="resolved_means_ruled",
            ),
            models.CheckConstraint(
                condition=~Q(kind=Kind.DUPLICATE, severity=Severity.HIGH), name="a_duplicate_is_never_high"
            ),
            one_of("severity", Severity.values, name="conflict_severity_is_known"),
        ]
        indexes = [
            models.Index(
                fields=["organisation", "severity", "-holds_write", "-probability", "number"],
                condition=Q(status=ConflictStatus.OPEN),
                name="conflicts_in_queue_order",
            ),
            models.Index(fields=["organisation", "-created_at"], name="conflicts_by_time"),
            models.Index(fields=["organisation", "case"], condition=Q(case__isnull=False), name="conflicts_by_case"),
        ]

    def __str__(self) -> str:
        return f"conflict {self.number}"

    def get_absolute_url(self) -> str:
        return reverse("review", args=[self.pk])

    @property
    def sides(self) -> tuple[Memory, Memory]:
        return self.old, self.new

    @property
    def sides_in_time(self) -> tuple[Memory, Memory]:
        """The earlier version of the fact, then the later. A backfill arrives last and is the earlier."""
        old, new = self.sides
        is_backfill = (
            new.valid_from < old.valid_from if old.valid_from and new.valid_from else new.stated_at < old.stated_at
        )
        return (new, old) if is_backfill else (old, new)

    @property
    def changed_at(self) -> datetime | None:
        """The moment at which one side ends and the other begins."""
        earlier, later = self.sides_in_time
        return earlier.valid_to if earlier.valid_to == later.valid_from else None

    def other_side(self, memory: Memory) -> Memory:
        return self.new if memory.pk == self.old_id else self.old

    def says_more(self, memory: Memory) -> bool:
        return self.old_says_more if memory.pk == self.old_id else self.new_says_more

    def span_of(self, memory: Memory) -> str:
        return self.old_span if memory.pk == self.old_id else self.new_span

    def clash_for(self, write: Memory) -> Clash:
        """This conflict as triage sees it, with `write`, which may be either side, as the new memory."""
        rival = self.other_side(write)
        given = Advice(self.recommendation, reason="", partial=self.partial)
        advice = sparing_undisputed(given, old_says_more=self.old_says_more, new_says_more=self.new_says_more)
        advised = advice.recommendation
        return Clash(
            rival,
            rival_says_more=self.says_more(rival),
            write_says_more=self.says_more(write),
            kind=self.kind,
            recommendation=advised if write.pk == self.new_id else MIRRORED.get(advised, advised),
            partial=advice.partial,
            is_judged=self.judge != UNCHECKED,
            is_only_requested=self.judge == EXPLICIT,
        )

    def choice_keeping(self, memory: Memory) -> Choice:
        return Choice.KEEP_OLD if memory.pk == self.old_id else Choice.KEEP_NEW

    def side_kept_by(self, choice: str) -> Memory | None:
        """None unless the choice keeps one side and retires the other."""
        return next((side for side in self.sides if self.choice_keeping(side) == choice), None)

    def short_lived_winner(self, choice: str) -> Memory | None:
        """The side that this choice keeps, if it expires sooner than the side that it retires."""
        winner = self.side_kept_by(choice)
        if not winner or not winner.expires_at:
            return None
        loser_expires_at = self.other_side(winner).expires_at
        return winner if not loser_expires_at or loser_expires_at > winner.expires_at else None

    @property
    def held_side(self) -> Memory | None:
        return next((side for side in self.sides if side.is_held), None)

    @property
    def workflow(self) -> str:
        return self.new.workflow or self.old.workflow

    @property
    def is_open(self) -> bool:
        return self.status == ConflictStatus.OPEN

    @property
    def is_high(self) -> bool:
        return self.severity == Severity.HIGH

    @property
    def was_found_by_a_judge(self) -> bool:
        return self.judge not in NO_JUDGE

    @property
    def needs_review(self) -> bool:
        return self.is_open and self.is_high

    @property
    def is_in_play(self) -> bool:
        """Both sides are live, and true at some time together. Two held writes do not wait on each other."""
        old, new = self.sides
        return old.is_live and new.is_live and (old.is_active or new.is_active) and old.period.overlaps(new.period)

    def derive_status(self) -> None:
        """Set `status` and `holds_write`, which follow from its ruling and its sides. It does not save them."""
        if self.ruling_id:
            self.status = ConflictStatus.RESOLVED
        else:
            self.status = ConflictStatus.OPEN if self.is_in_play else ConflictStatus.OBSOLETE
        self.holds_write = self.needs_review and self.held_side is not None

    @property
    def settled_by_policy(self) -> bool:
        """Whether a policy, or a rule in its place, made the ruling in force. Such a ruling can be overturned."""
        return self.ruling is not None and self.ruling.decision.actor_kind in AUTOMATIC

    @property
    def claimant(self) -> User | None:
        return self.claimed_by if self.claimed_until and self.claimed_until > timezone.now() else None

    @property
    def advice(self) -> Advice:
        """The judge's advice, corrected for what it did not see: repeats since, events' days and periods.

        It never drops facts that are not in dispute.
        """
        given = Advice(Recommendation(self.recommendation), self.reason, self.merge_text, self.partial)
        if self.is_open and self.new_was_later != (self.new.effective_at >= self.old.effective_at):
            given = after_reordering(given, self.kind, claim_of(self.old), claim_of(self.new))
        spared = sparing_undisputed(given, old_says_more=self.old_says_more, new_says_more=self.new_says_more)
        reason = self._reason_to_keep_both(self._winner_under(given))
        return replace(spared, recommendation=Choice.KEEP_BOTH, reason=reason) if reason else spared

    def _winner_under(self, advice: Advice) -> Memory | None:
        """The side whose version of the disputed fact would stand."""
        if advice.recommendation == Recommendation.MERGE and advice.partial:
            if self.old_says_more != self.new_says_more:
                return self.new if self.old_says_more else self.old
            return self.new if self.new.effective_at >= self.old.effective_at else self.old
        return self.side_kept_by(advice.recommendation)

    def _reason_to_keep_both(self, winner: Memory | None) -> str:
        if self.old.is_another_days_event(self.new):
            return "These events were stated on different days, so both may have happened."
        if winner and not winner.speaks_for_all_of(self.other_side(winner)):
            return "Their periods overlap only in part. Retiring one would leave nothing for the rest of its period."
        return ""

    @property
    def recommended_choice(self) -> Choice:
        return choice_following(self.advice.recommendation)

    @property
    def merge_needs_editing(self) -> bool:
        """Whether neither the judge's merge text nor the new memory's can replace both sides as it is."""
        advice = self.advice
        if advice.merge_text:
            return advice.merge_text.split() == one_after_another(self.old.content, self.new.content).split()
        return advice.recommendation == Recommendation.MERGE or self.old_says_more


class Ruling(models.Model):
    """What a decision said about one conflict. Append-only; the latest one whose decision stands is in force."""

    conflict = models.ForeignKey(Conflict, models.PROTECT, related_name="rulings", db_index=False)
    decision = models.ForeignKey(Decision, models.PROTECT, related_name="rulings")
    choice = models.CharField(choices=Choice, blank=True, help_text="Empty if it set the earlier ruling aside.")
    not_a_conflict = models.BooleanField(default=False, help_text="The reviewer says that the judge was wrong.")
    rule = models.ForeignKey(TriageRule, models.PROTECT, null=True, related_name="rulings")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["conflict", "decision"], name="one_ruling_per_decision"),
            models.CheckConstraint(
                condition=Q(not_a_conflict=False) | Q(choice=Choice.KEEP_BOTH), name="false_alarms_keep_both"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.choice or 'set aside'} on {self.conflict_id}"

    @property
    def decider(self) -> str:
        """Who made it. A write's decision names only one of the rules, or the policy, that settled its conflicts."""
        return self.rule.name if self.rule else self.decision.actor_name


class SpotCheck(models.Model):
    """Asks a reviewer whether a rule settled this conflict rightly. It blocks nothing."""

    conflict = models.OneToOneField(Conflict, models.CASCADE, primary_key=True, related_name="spot_check")
    agreed = models.BooleanField(null=True, help_text="Null until it is answered.")
    answered_by = models.CharField(blank=True)
    answered_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"spot check of {self.conflict_id}"
