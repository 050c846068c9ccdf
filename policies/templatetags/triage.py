from django import template
from django.db.models import QuerySet

from accounts.actors import Actor
from policies.models import TriageRule
from policies.rules import list_rules
from policies.sentences import sentence_for

register = template.Library()
register.filter("sentence", sentence_for)


@register.filter
def paused_rules(actor: Actor) -> QuerySet[TriageRule]:
    return list_rules(actor).exclude(paused_at=None)
