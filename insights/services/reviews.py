"""What counts as a reviewer's word."""

from django.db.models import QuerySet

from accounts.actors import Actor, ActorKind
from conflicts.models import Conflict
from memories.models import Action, Decision
from memories.models.decision import DecisionQuerySet


def reviewers_decisions(actor: Actor) -> DecisionQuerySet:
    """The decisions of members and of staff keys, less their writes and imports, which are not reviewing."""
    decisions = Decision.objects.filter(organisation=actor.organisation)
    by_staff = decisions.filter(actor_kind__in=[ActorKind.PERSON, ActorKind.KEY], by_agent_key=False)
    return by_staff.exclude(action__in=[Action.WRITE, Action.REPEAT, Action.IMPORT])


def reviewed_conflicts(actor: Actor) -> QuerySet[Conflict]:
    """The conflicts whose ruling in force is a reviewer's."""
    return Conflict.objects.visible_to(actor).filter(ruling__decision__in=reviewers_decisions(actor))
