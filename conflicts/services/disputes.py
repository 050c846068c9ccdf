from collections.abc import Collection
from uuid import UUID

from accounts.actors import Actor
from conflicts.models import Conflict
from memories.models import Memory


def disputed_ids(memories: Collection[Memory], *, actor: Actor) -> set[UUID]:
    """Ids that have an open `high` conflict which the actor may know of. Covers at least `memories`."""
    if not memories:
        return set()
    pairs = Conflict.objects.readable_by(actor).involving(memories).open().high().values_list("old", "new")
    return {pk for pair in pairs for pk in pair}


def held_against(memories: Collection[Memory], *, except_in: Collection[Conflict] = ()) -> list[Memory]:
    """The held writes that wait on these memories. One whose rivals all go is checked again, and may be released."""
    holding = Conflict.objects.involving(memories).filter(holds_write=True).select_related("old", "new")
    holding = holding.exclude(pk__in=[conflict.pk for conflict in except_in]).order_by("number")
    return list(dict.fromkeys(held for conflict in holding if (held := conflict.held_side) and held not in memories))
