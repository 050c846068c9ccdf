"""The claims that "Keep this one" chooses among, and which of them start out ticked."""

from dataclasses import dataclass

from conflicts.models import Choice, Conflict
from memories.models import Memory


@dataclass(frozen=True)
class Version:
    memory: Memory
    spared_because: str
    """Empty if it starts out ticked."""


def versions_in(cluster: list[Conflict]) -> list[Version]:
    memories = sorted({side for member in cluster for side in member.sides}, key=lambda memory: memory.effective_at)
    kept = Conflict.objects.filter(old__in=memories, new__in=memories, ruling__choice=Choice.KEEP_BOTH)
    vouched = {
        pk: f"kept beside another by {name}"
        for *sides, name in kept.values_list("old", "new", "ruling__decision__actor_name")
        for pk in sides
    }
    return [Version(each, vouched.get(each.pk) or _reason_to_spare(each, memories, cluster)) for each in memories]


def _reason_to_spare(memory: Memory, memories: list[Memory], cluster: list[Conflict]) -> str:
    """The ticks are set before the winner is known, so they have to be safe whichever it is."""
    conflicts = [conflict for conflict in cluster if memory in conflict.sides]
    if any(memory.is_another_days_event(other) for other in memories):
        return "may have happened too"
    if any(conflict.says_more(memory) for conflict in conflicts):
        return "states other facts too"
    if any(conflict.recommended_choice == Choice.KEEP_BOTH for conflict in conflicts):
        return "holds for another period"
    return ""
