"""A case's timeline: the claims that "Keep this one" chooses among, and which of them start out ticked."""

from collections import defaultdict
from dataclasses import dataclass
from uuid import UUID

from conflicts.diff import Span, disputed_excerpts
from conflicts.models import Choice, Conflict
from conflicts.services.review.cases import Case
from memories.models import Memory, Repeat
from memories.models.decision import stands


@dataclass(frozen=True)
class Version:
    memory: Memory
    words: list[Span]
    """Marked where it differs from the claim before it, or the first from the second."""
    also_said_by: list[str]
    is_held_by_another_case: bool
    spared_because: str
    """Empty if it starts out ticked."""


def versions_in(case: Case) -> list[Version]:
    memories = case.memories
    kept = Conflict.objects.filter(old__in=memories, new__in=memories, ruling__choice=Choice.KEEP_BOTH)
    vouched = {
        pk: f"kept beside another by {name}"
        for *sides, name in kept.values_list("old", "new", "ruling__decision__actor_name")
        for pk in sides
    }
    repeaters = _repeaters_of(memories)
    elsewhere = Conflict.objects.involving(memories).filter(holds_write=True).exclude(case=case.first.case)
    held_elsewhere = (
        {conflict.held_side for conflict in elsewhere.select_related("old", "new")} if case.holds_write else set()
    )
    return [
        Version(
            memory,
            disputed_excerpts(
                other.content, memory.content, old_span=case.span_of(other), new_span=case.span_of(memory)
            )[1],
            [agent for agent in repeaters[memory.pk] if agent != memory.agent],
            memory in held_elsewhere,
            vouched.get(memory.pk) or _reason_to_spare(memory, case),
        )
        for memory, other in zip(memories, [memories[1], *memories], strict=False)
    ]


def recommended_among(versions: list[Version], case: Case) -> Version | None:
    """The claim that the advice keeps against each of the others, if none of those is to be spared."""
    for version in versions:
        memory, others = version.memory, [other for other in versions if other is not version]
        won = [
            each
            for each in case.conflicts
            if memory in each.sides and each.recommended_choice == each.choice_keeping(memory)
        ]
        if (
            len(won) == len(others)
            and not version.is_held_by_another_case
            and not any(other.spared_because for other in others)
        ):
            return version
    return None


def _repeaters_of(memories: list[Memory]) -> defaultdict[UUID, list[str]]:
    repeats = Repeat.objects.filter(stands("decision"), memory__in=memories).order_by("agent").distinct()
    repeaters = defaultdict(list)
    for memory, agent in repeats.values_list("memory", "agent"):
        repeaters[memory].append(agent)
    return repeaters


def _reason_to_spare(memory: Memory, case: Case) -> str:
    """Why a claim starts out unticked, if it does. The winner is not known yet, so this holds whichever it is."""
    conflicts = [conflict for conflict in case.conflicts if memory in conflict.sides]
    if any(memory.is_another_days_event(other) for other in case.memories):
        return "may have happened too"
    if any(conflict.says_more(memory) for conflict in conflicts):
        return "states other facts too"
    if any(conflict.recommended_choice == Choice.KEEP_BOTH for conflict in conflicts):
        return "holds for another period"
    return ""
