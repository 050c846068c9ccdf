from django import template

from accounts.actors import Actor
from memories.models import Memory, Reading
from memories.services.readings import readers_of

register = template.Library()

SHOWN = 3


@register.simple_tag
def latest_readers(memory: Memory, actor: Actor) -> tuple[list[Reading], int]:
    """The latest few, and how many there are in all."""
    readings = readers_of(memory, actor=actor)
    latest = list(readings[:SHOWN])
    return latest, readings.count() if len(latest) == SHOWN else len(latest)
