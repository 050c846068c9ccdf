"""Puts into words what each of the review page's buttons will do."""

from dataclasses import dataclass

from conflicts.models import Choice, Conflict
from conflicts.services.review import plans
from memories.models import Memory, State, Status
from memories.reach import Reach


@dataclass(frozen=True)
class Option:
    choice: Choice
    key: int
    effects: list[str]
    widening: str
    is_recommended: bool


def options_for(conflict: Conflict, group: list[Conflict], replacement: Memory) -> list[Option]:
    options = []
    for key, choice in enumerate(Choice, start=1):
        if plans.objection_to(conflict, choice):
            continue
        states = plans.plan_choices(plans.choice_for_group(group, choice), replacement)
        effects = []
        for name, side in zip(("Old", "New"), conflict.sides, strict=True):
            is_retired = side.is_live and choice not in (Choice.KEEP_BOTH, Choice.MANUAL, conflict.choice_keeping(side))
            loss = ", with its other facts" if is_retired and conflict.says_more(side) else ""
            effects.append(f"{name} {_effect(side, states)}{loss}")
        if others := [m for m, state in states.items() if m not in (*conflict.sides, replacement) and state != m.state]:
            verb = "changes" if len(others) == 1 else "change"
            effects.append(f"{len(others)} more {verb} too")
        is_recommended = conflict.is_open and choice == conflict.recommended_choice and plans.has_one_advice(group)
        options.append(Option(choice, key, effects, _widening(conflict, choice, states, replacement), is_recommended))
    return options


def _effect(memory: Memory, states: dict[Memory, State]) -> str:
    status = states[memory].status
    if status == memory.status and (end := states[memory].period.valid_to) and end != memory.valid_to:
        return f"ends on {end.day} {end:%b %Y}"
    if status == memory.status:
        return f"stays {status}"
    if status == Status.ACTIVE:
        return "is released" if memory.is_held else "comes back"
    return "is rejected" if memory.is_held and status == Status.REMOVED else f"is {status}"


def _widening(conflict: Conflict, choice: Choice, states: dict[Memory, State], replacement: Memory) -> str:
    if choice == Choice.MANUAL and any(side.reach != replacement.reach for side in conflict.sides):
        return f"Manual: your text will reach {replacement.reach}."
    for name, side in zip(("old", "new"), conflict.sides, strict=True):
        if states[side].reach != side.reach:
            return f"{choice.label}: the {name} memory will reach {states[side].reach}. Now it reaches {side.reach}."
    return ""


def shared_reach(memories: list[Memory]) -> Reach | None:
    """The reach that the kept version may take, if the versions differ in it."""
    reaches = {memory.reach for memory in memories}
    return Reach.spanning(reaches) if len(reaches) > 1 else None
