"""The text that the merge editor starts from."""

from dataclasses import dataclass

from common.errors import Invalid
from conflicts.judges.advice import one_after_another
from conflicts.judges.base import Kind
from conflicts.models import Conflict
from conflicts.services.review.plans import others_that_say_more
from memories.models import Memory


@dataclass(frozen=True)
class MergeDraft:
    text: str
    needs_editing: bool = False
    """It is only the memories' texts, so it still says what they disagree about both ways."""

    def refuse_if_unedited(self, text: str) -> None:
        # Browsers change line endings.
        if self.needs_editing and text.split() == self.text.split():
            raise Invalid.field("manual_content", "This still says both things. Edit it first, or keep both.")


def refuse_if_it_leaves_others_out(group: list[Conflict], text: str) -> None:
    if others_that_say_more(group) and text.split() == group[0].advice.merge_text.split():
        message = "This text covers two memories, but would also replace others that say more. Add their facts."
        raise Invalid.field("manual_content", message)


def merge_draft(group: list[Conflict]) -> MergeDraft:
    """The text replaces every memory in the group, and a judge's suggestion covers only one pair."""
    conflict, others = group[0], others_that_say_more(group)
    if conflict.merge_needs_editing or others:
        texts = (memory.content for memory in (conflict.old, *others, conflict.new))
        return MergeDraft(one_after_another(*texts), needs_editing=True)
    return MergeDraft(conflict.advice.merge_text or conflict.new.content)


def other_disputes(group: list[Conflict]) -> list[Memory]:
    """What contradicts the facts that a merge would carry over."""
    sides = {side for conflict in group for side in conflict.sides}
    carried = {side for conflict in group for side in conflict.sides if conflict.says_more(side)}
    if not carried:
        return []
    others = Conflict.objects.involving(carried).open().exclude(kind=Kind.DUPLICATE).select_related("old", "new")
    return list(
        dict.fromkeys(side for conflict in others.order_by("number") for side in conflict.sides if side not in sides)
    )
