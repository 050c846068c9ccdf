from django import template
from django.db.models import QuerySet

from accounts.actors import Actor
from webhooks.models import Webhook

register = template.Library()


@register.filter
def failing_webhooks(actor: Actor) -> QuerySet[Webhook]:
    return actor.organisation.webhooks.in_trouble()
