"""What a search box goes straight to: a memory or a conflict by its id, or a conflict by its number."""

import re
from dataclasses import dataclass
from uuid import UUID

from accounts.actors import Actor
from conflicts.models import Conflict
from memories.models import Memory

NUMBER = re.compile(r"(#?)([0-9]{1,9})")


@dataclass(frozen=True)
class Named:
    target: Memory | Conflict
    is_also_a_word: bool = False
    """A memory has these digits too, as an invoice's number, say. Then the page only offers the conflict."""


def named_by(text: str, actor: Actor) -> Named | None:
    conflicts = Conflict.objects.visible_to(actor)
    if match := NUMBER.fullmatch(text):
        conflict = conflicts.filter(number=match[2]).first()
        return Named(conflict, is_also_a_word=not match[1] and _is_a_word(text, actor)) if conflict else None
    try:
        pk = UUID(text)
    except ValueError:
        return None
    target = Memory.objects.visible_to(actor).filter(pk=pk).first() or conflicts.filter(pk=pk).first()
    return Named(target) if target else None


def _is_a_word(digits: str, actor: Actor) -> bool:
    return Memory.objects.visible_to(actor).filter(content__contains=digits, content__regex=rf"\m{digits}\M").exists()
