"""The decision log. PostgreSQL refuses to change or delete a Decision or a Change, so they hold no memory text."""

from functools import cached_property
from typing import Self

from django.db import models
from django.db.models import Case, Count, Exists, OuterRef, Prefetch, Q, Subquery, When
from django.db.models.functions import Coalesce
from django.urls import reverse

from accounts.actors import ActorKind
from accounts.models import ApiKey, Organisation, User
from common.db import Differs, UUIDModel
from memories.models.memory import Memory
from memories.models.state import STANDING_COLUMNS, STATE_COLUMNS, State, Status
from memories.reach import Scope

MAX_NOTE_LENGTH = 2000
SAMPLE_SIZE = 5


class Action(models.TextChoices):
    WRITE = "write", "Wrote"
    REPEAT = "repeat", "Said again"
    CHECK = "check", "Finished a check"
    KEEP_OLD = "keep_old", "Kept old"
    KEEP_NEW = "keep_new", "Kept new"
    KEEP_BOTH = "keep_both", "Kept both"
    REMOVE_BOTH = "remove_both", "Removed both"
    MANUAL = "manual", "Replaced both"
    KEEP_ONE = "keep_one", "Kept one version"
    BULK = "bulk", "Decided in bulk"
    DELETE = "delete", "Deleted"
    RESTORE = "restore", "Restored"
    EXPIRE = "expire", "Expired"
    ERASE = "erase", "Erased"
    IMPORT = "import", "Imported"
    UNDO = "undo", "Undid"
    ROLLBACK = "rollback", "Rolled back"


REVERSING_ACTIONS = (Action.UNDO, Action.ROLLBACK)


def stands(decision_field: str = "pk") -> Q:
    """True for rows whose decision has not been undone."""
    return Q(~Exists(Reversal.objects.filter(target=OuterRef(decision_field), in_force=True)))


class DecisionQuerySet(models.QuerySet["Decision"]):
    def standing(self) -> Self:
        return self.filter(stands())

    def with_details(self) -> Self:
        return self.select_related("note").prefetch_related("changes__memory", "reversals__undo", "reverted")

    def with_samples(self, *, first: Memory | None = None) -> Self:
        """For pages, which show a few of the thousands of changes that a rollback or an import may hold."""
        changes = Change.objects.worth_showing()
        if first:
            changes = changes.order_by(Case(When(memory=first, then=0), default=1), "pk")
        counted = changes.filter(decision=OuterRef("pk")).order_by().values("decision").annotate(count=Count("*"))
        reverted = Reversal.objects.select_related("target").order_by("-target__number")
        return (
            self.annotate(change_count=Coalesce(Subquery(counted.values("count")), 0))
            .select_related("note")
            .prefetch_related(
                Prefetch("changes", changes.select_related("memory")[:SAMPLE_SIZE], to_attr="sample_changes"),
                Prefetch("reverted", reverted[:SAMPLE_SIZE], to_attr="sample_reverted"),
                "reversals__undo",
            )
        )


class Decision(UUIDModel):
    organisation = models.ForeignKey(Organisation, models.PROTECT, related_name="decisions", db_index=False)
    number = models.PositiveBigIntegerField(help_text="Its place in the organisation's log.")
    action = models.CharField(choices=Action)
    actor_kind = models.CharField(choices=ActorKind)
    actor_name = models.CharField()
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    key = models.ForeignKey(ApiKey, models.PROTECT, null=True, related_name="+")
    by_agent_key = models.BooleanField(default=False, help_text="Kept here, since an export holds no keys.")
    agent = models.CharField(blank=True, help_text="The agent on whose behalf it was made.")
    policy = models.CharField(blank=True, help_text="The policy in force, for a write or a check.")
    rule = models.CharField(blank=True, default="", help_text="The triage rule that decided in the policy's place.")
    cause = models.ForeignKey(
        "self", models.PROTECT, null=True, related_name="follow_ups", help_text="Undoing the cause undoes this too."
    )
    created_at = models.DateTimeField()

    objects = DecisionQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organisation", "number"], name="decisions_are_numbered")]
        indexes = [models.Index(fields=["organisation", "-created_at"], name="decisions_by_time")]

    def __str__(self) -> str:
        made = f"by {self.actor_name} at {self.created_at:%Y-%m-%d %H:%M} UTC"
        return f"decision {self.number} ({self.action.replace('_', ' ')} {made})"

    def get_absolute_url(self) -> str:
        return reverse("decision", args=[self.pk])

    @property
    def undone_by(self) -> "Decision | None":
        return next((reversal.undo for reversal in self.reversals.all() if reversal.in_force), None)

    @property
    def changes_worth_showing(self) -> "list[Change]":
        """As `ChangeQuerySet.worth_showing`, from prefetched rows."""
        return [
            change for change in self.changes.all() if change.before != change.after or self.action == Action.REPEAT
        ]

    @property
    def is_final(self) -> bool:
        """It cannot be undone. A memory that has lapsed would only expire again, so its way back is `restore`."""
        return self.action == Action.ERASE or (self.action == Action.EXPIRE and self.actor_kind == ActorKind.SYSTEM)

    @property
    def note_text(self) -> str:
        return self.note.text if hasattr(self, "note") else ""


class ChangeQuerySet(models.QuerySet["Change"]):
    def effective(self) -> Self:
        """Those that changed more than the memory's times."""
        return self.filter(_changed_any_of(STANDING_COLUMNS))

    def worth_showing(self) -> Self:
        """All but those of memories that were ruled on and kept as they were."""
        return self.filter(_changed_any_of(STATE_COLUMNS) | Q(decision__action=Action.REPEAT))


def _changed_any_of(columns: tuple[str, ...]) -> Q:
    return Q(*(Differs(f"{column}_before", f"{column}_after") for column in columns), _connector=Q.OR)


class Change(models.Model):
    """One memory's state before and after a decision. The two are equal for a memory that was ruled on and kept."""

    decision = models.ForeignKey(Decision, models.PROTECT, related_name="changes", db_index=False)
    memory = models.ForeignKey(Memory, models.PROTECT, related_name="changes")
    status_before = models.CharField(choices=Status, blank=True, help_text="Empty if the decision created the memory.")
    status_after = models.CharField(choices=Status)
    superseded_by_before = models.ForeignKey(Memory, models.PROTECT, null=True, related_name="+", db_index=False)
    superseded_by_after = models.ForeignKey(Memory, models.PROTECT, null=True, related_name="+", db_index=False)
    scope_before = models.CharField(choices=Scope)
    scope_after = models.CharField(choices=Scope)
    workflow_before = models.CharField(blank=True)
    workflow_after = models.CharField(blank=True)
    valid_from_before = models.DateTimeField(null=True)
    valid_from_after = models.DateTimeField(null=True)
    valid_to_before = models.DateTimeField(null=True)
    valid_to_after = models.DateTimeField(null=True)
    restated_at_before = models.DateTimeField(null=True)
    restated_at_after = models.DateTimeField(null=True)
    expires_at_before = models.DateTimeField(null=True)
    expires_at_after = models.DateTimeField(null=True)

    objects = ChangeQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["decision", "memory"], name="one_change_per_memory")]

    def __str__(self) -> str:
        return f"memory {self.memory_id}: {self.status_before or 'new'} to {self.status_after}"

    @classmethod
    def between(cls, before: State, after: State, *, decision: Decision, memory: Memory) -> "Change":
        return cls(decision=decision, memory=memory, **before.as_fields("_before"), **after.as_fields("_after"))

    @cached_property
    def before(self) -> State:
        return State.of(self, "_before")

    @cached_property
    def after(self) -> State:
        return State.of(self, "_after")

    @property
    def is_creation(self) -> bool:
        return not self.status_before

    @property
    def is_effective(self) -> bool:
        """It changed more than the memory's times."""
        return self.before.standing != self.after.standing

    @property
    def is_only_about_times(self) -> bool:
        """A repeat or the undoing of one, which neither depends on the memory's standing nor changes it."""
        return not self.is_effective and (self.decision.action == Action.REPEAT or self.before != self.after)


class Reversal(models.Model):
    """An undo and one decision that it reverted. Undoing the undo takes it out of force."""

    undo = models.ForeignKey(Decision, models.PROTECT, related_name="reverted")
    target = models.ForeignKey(Decision, models.PROTECT, related_name="reversals")
    in_force = models.BooleanField(default=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["target"], condition=Q(in_force=True), name="a_decision_is_undone_once")
        ]

    def __str__(self) -> str:
        return f"{self.undo_id} reverts {self.target_id}"


class Note(models.Model):
    """A decision's free text, kept apart so that erasure can reach it."""

    decision = models.OneToOneField(Decision, models.PROTECT, primary_key=True, related_name="note")
    text = models.TextField(max_length=MAX_NOTE_LENGTH)

    def __str__(self) -> str:
        return f"note on {self.decision_id}"
