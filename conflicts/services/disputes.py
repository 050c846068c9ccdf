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
