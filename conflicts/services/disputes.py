from collections.abc import Collection
from uuid import UUID

from django.db import connection

from accounts.actors import Actor
from conflicts.models import Conflict
from memories.models import Memory, Status

# Every recall asks, and the answer is nearly always no. The ORM would take five times as long.
ANY_DISPUTED_SQL = """
    SELECT FROM conflicts_conflict
    WHERE (old_id = ANY(%(ids)s) OR new_id = ANY(%(ids)s)) AND status = 'open' AND severity = 'high'
"""


def disputed_ids(memories: Collection[Memory], *, actor: Actor) -> set[UUID]:
    """Ids that have an open `high` conflict which the actor may know of. Covers at least `memories`."""
    if not (memories and _any_disputed(memories)):
        return set()
    pairs = Conflict.objects.readable_by(actor).involving(memories).open().high().values_list("old", "new")
    return {pk for pair in pairs for pk in pair}


def _any_disputed(memories: Collection[Memory]) -> bool:
    with connection.cursor() as cursor:
        cursor.execute(ANY_DISPUTED_SQL, {"ids": [memory.pk for memory in memories]})
        return bool(cursor.fetchall())


def held_against(memories: Collection[Memory], *, except_in: Collection[Conflict] = ()) -> list[Memory]:
    """The held writes that wait on these memories. One whose rivals all go is checked again, and may be released."""
    holding = Conflict.objects.involving(memories).filter(holds_write=True).order_by("number")
    passed_over = {row.pk for row in (*except_in, *memories)}
    rows = holding.values_list("pk", "old", "new")
    ids = [side for pk, *sides in rows if pk not in passed_over for side in sides if side not in passed_over]
    held = Memory.objects.filter(status=Status.HELD).in_bulk(ids) if ids else {}
    return [held[pk] for pk in dict.fromkeys(ids) if pk in held]
