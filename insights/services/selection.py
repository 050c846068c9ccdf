"""Which decisions an admin means by an agent, a policy, a rule, a reviewer or an import."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Exists, Max, OuterRef, Q

from accounts.actors import Actor, ActorKind
from common.errors import Invalid
from common.lookups import find
from conflicts.models import Ruling
from insights.services.reviews import reviewers_decisions
from memories.models import Action, Change, Decision, Reversal
from memories.models.decision import REVERSING_ACTIONS, DecisionQuerySet
from memories.services.reversal import with_follow_ups

SUGGESTIONS = 50


@dataclass(frozen=True)
class Selection:
    """Whose decisions: exactly one agent, policy, rule, reviewer or import. The window includes both its ends."""

    agent: str = ""
    policy: str = ""
    rule: str = ""
    reviewer: str = ""
    import_id: UUID | None = None
    workflow: str = ""
    user_id: str = ""
    since: datetime | None = None
    until: datetime | None = None

    def __post_init__(self) -> None:
        if sum(map(bool, [self.agent, self.policy, self.rule, self.reviewer, self.import_id])) != 1:
            raise Invalid("Name exactly one agent, policy, rule, reviewer or import.")
        if self.since and self.until and self.since > self.until:
            raise Invalid.field("until", "The window ends before it starts.")
        for name, narrowing in (("workflow", self.workflow), ("user_id", self.user_id)):
            if narrowing and not (self.agent or self.policy or self.rule):
                raise Invalid.field(name, "This goes only with an agent, a policy or a rule.")

    def __str__(self) -> str:
        names = {"agent": self.agent, "policy": self.policy, "rule": self.rule, "reviewer": self.reviewer}
        subject = next((f"the {kind} {name}" for kind, name in names.items() if name), "an import")
        subject += f" in the workflow {self.workflow}" if self.workflow else ""
        # The admin log outlasts a user's erasure, so this does not name them.
        return f"{subject}, for one user" if self.user_id else subject


def import_decisions(actor: Actor) -> DecisionQuerySet:
    """One for each import: the decision that its batches follow from."""
    return Decision.objects.filter(organisation=actor.organisation, action=Action.IMPORT, cause=None)


def described(selection: Selection, *, actor: Actor) -> str:
    """The selection in words. An import goes by its place in the log, since its file's name may be erased."""
    if selection.import_id:
        return f"the import in decision {find(import_decisions(actor), selection.import_id).number}"
    return str(selection)


def recent_reviewers(actor: Actor) -> list[str]:
    names = reviewers_decisions(actor).values_list("actor_name")
    return [name for name, _ in names.annotate(last=Max("number")).order_by("-last")[:SUGGESTIONS]]


def decisions_in(selection: Selection, *, actor: Actor, through: int) -> list[Decision]:
    """The standing decisions that are selected, up to the number `through`, and their follow-ups. Oldest first."""
    matching = _matching(selection, actor).filter(number__lte=through)
    family = with_follow_ups(*matching.standing())
    if undos := [decision for decision in family if decision.action in REVERSING_ACTIONS]:
        # Reverting a reviewer's undo of their own decision would bring that decision back.
        own = {*matching.values_list("pk", flat=True), *(decision.pk for decision in family)}
        second_thoughts = _undos_that_reach(undos, own)
        return [decision for decision in family if decision.pk not in second_thoughts]
    return family


def last_to_revert(selection: Selection, *, actor: Actor) -> Decision | None:
    """The latest standing undo or rollback of anything that is selected."""
    reversals = Reversal.objects.filter(in_force=True, target__in=_matching(selection, actor))
    return Decision.objects.filter(pk__in=reversals.values("undo")).order_by("-number").first()


def _matching(selection: Selection, actor: Actor) -> DecisionQuerySet:
    decisions = _made_by(selection, actor).exclude(action=Action.ERASE)
    if selection.since:
        decisions = decisions.filter(created_at__gte=selection.since)
    if selection.until:
        decisions = decisions.filter(created_at__lte=selection.until)
    if selection.workflow:
        changes = Change.objects.filter(decision=OuterRef("pk"), workflow_after=selection.workflow)
        decisions = decisions.filter(Exists(changes))
    if selection.user_id:
        changes = Change.objects.filter(decision=OuterRef("pk"), memory__user_id=selection.user_id)
        decisions = decisions.filter(Exists(changes))
    return decisions


def _made_by(selection: Selection, actor: Actor) -> DecisionQuerySet:
    decisions = Decision.objects.filter(organisation=actor.organisation)
    if selection.import_id:
        parent = find(import_decisions(actor), selection.import_id)
        return decisions.filter(Q(pk=parent.pk) | Q(cause=parent))
    if selection.policy:
        return decisions.filter(actor_kind=ActorKind.POLICY, actor_name=selection.policy)
    if selection.rule:
        # It may since have been renamed, and may have had a part in a decision that is credited to another.
        by_name = Q(rule__name=selection.rule) | Q(
            decision__actor_kind=ActorKind.RULE, decision__actor_name=selection.rule
        )
        return decisions.filter(Exists(Ruling.objects.filter(by_name, decision=OuterRef("pk"))))
    if selection.reviewer:
        return reviewers_decisions(actor).filter(actor_name__iexact=selection.reviewer)
    # The log credits the policy with a write that it settled, but still names the agent.
    return decisions.filter(agent=selection.agent)


def _undos_that_reach(undos: Collection[Decision], targets: Collection[UUID]) -> set[UUID]:
    """The ids of those that revert one of `targets`, or revert an undo of one, at any depth."""
    reaching = set()
    origins = {undo.pk: {undo.pk} for undo in undos}
    while origins:
        deeper: dict[UUID, set[UUID]] = {}
        for undo_id, target_id in Reversal.objects.filter(undo__in=origins).values_list("undo", "target"):
            if target_id in targets:
                reaching |= origins[undo_id]
            deeper.setdefault(target_id, set()).update(origins[undo_id])
        origins = deeper
    return reaching
