"""What a notice says. It is worked out whenever it is shown, so it follows later decisions and erasure."""

from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import dataclass
from uuid import UUID

from django.db import connection

from memories.models import Memory
from notices.models import Notice

# Each of the given memories, and all that came after it, with its successor.
LINKS_SQL = """
    WITH RECURSIVE chain(id, successor) AS (
        SELECT id, superseded_by_id FROM memories_memory WHERE id = ANY(%s)
        UNION
        SELECT memory.id, memory.superseded_by_id FROM memories_memory memory JOIN chain ON memory.id = chain.successor
    )
    SELECT id, successor FROM chain
"""


@dataclass(frozen=True)
class NoticeContents:
    """A notice as its agent may see it."""

    notice: Notice
    memory: Memory
    replacement: Memory | None
    """What stands now: the memory itself if it is active."""

    @property
    def stands_itself(self) -> bool:
        return self.replacement == self.memory


def contents_of(notices: Sequence[Notice]) -> list[NoticeContents]:
    """Two queries for any number of notices, given with their memories."""
    last = _last_in_chain({notice.heir_id for notice in notices if notice.heir_id})
    standing = Memory.objects.active().in_bulk(set(last.values()))
    corrections = []
    for notice in notices:
        replacement = standing.get(last[notice.heir_id]) if notice.heir_id else None
        corrections.append(
            NoticeContents(
                notice,
                notice.memory if notice.memory.is_readable_by(notice.agent) else _without_text(notice.memory),
                replacement if replacement and replacement.is_readable_by(notice.agent) else None,
            )
        )
    return corrections


def _last_in_chain(starts: Collection[UUID]) -> dict[UUID, UUID]:
    if not starts:
        return {}
    with connection.cursor() as cursor:
        cursor.execute(LINKS_SQL, [list(starts)])
        successors: dict[UUID, UUID | None] = dict(cursor.fetchall())
    last = {}
    for start in starts:
        end = start
        while successor := successors[end]:
            end = successor
        last[start] = end
    return last


def _without_text(memory: Memory) -> Memory:
    """An undo can make a memory private again after others have read it."""
    blank = copy(memory)
    blank.content, blank.tags, blank.source = "", [], ""
    return blank
