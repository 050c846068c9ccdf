from django import template
from django.core.paginator import Page, Paginator

from accounts.actors import Actor
from memories.models import Memory
from memories.services.readings import readers_of

register = template.Library()

SHOWN = 3


@register.simple_tag
def latest_readers(memory: Memory, actor: Actor) -> Page:
    return Paginator(readers_of(memory, actor=actor), SHOWN).page(1)
