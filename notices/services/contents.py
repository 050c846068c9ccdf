"""What a notice says. It is worked out whenever it is shown, so it follows later decisions and erasure."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass

from accounts.actors import Actor
from memories import access
from memories.models import Memory
from memories.services import chains
from memories.services.decision_log import erased_fields
from notices.models import Notice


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


def contents_of(notices: Sequence[Notice], *, actor: Actor | None = None) -> list[NoticeContents]:
    """What each notice says now. It takes two queries, if the notices come with their memories."""
    last = chains.last_in_chain({notice.heir_id for notice in notices if notice.heir_id})
    memories = Memory.objects.filter(access.within_walls(actor)) if actor else Memory.objects.all()
    standing = memories.active().in_bulk(set(last.values()))
    contents = []
    for notice in notices:
        replacement = standing.get(last[notice.heir_id]) if notice.heir_id else None
        contents.append(
            NoticeContents(
                notice,
                notice.memory if access.agent_may_read(notice.agent, notice.memory) else _without_text(notice.memory),
                replacement if replacement and access.agent_may_read(notice.agent, replacement) else None,
            )
        )
    return contents


def _without_text(memory: Memory) -> Memory:
    """A blank copy, since an undo can make a memory private again after others have read it."""
    blank = copy(memory)
    vars(blank).update(erased_fields())
    return blank
