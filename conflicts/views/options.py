"""Puts into words what each of the review page's buttons will do."""

from dataclasses import dataclass
from itertools import starmap

from common.zones import in_viewer_zone, spelled_out
from conflicts.models import Choice, Conflict
from conflicts.services.review import plans
from memories.models import Memory, State, Status
from memories.reach import Reach


@dataclass(frozen=True)
class Option:
    choice: Choice
    key: int
    effects: list[str]
    warnings: list[str]
    is_recommended: bool


def options_for(conflict: Conflict, group: list[Conflict], replacement: Memory) -> list[Option]:
    options = []
    for key, choice in enumerate(Choice, start=1):
        if plans.objection_to(conflict, choice):
            continue
        choices = plans.choice_for_group(group, choice)
        states = plans.plan_choices(choices, replacement)
        effects = []
        for name, side in zip(("Old", "New"), conflict.sides, strict=True):
            is_retired = side.is_live and choice not in (Choice.KEEP_BOTH, Choice.MANUAL, conflict.choice_keeping(side))
            loss = ", with its other facts" if is_retired and conflict.says_more(side) else ""
            effects.append(f"{name} {_effect(side, states)}{loss}")
        if others := [m for m, state in states.items() if m not in (*conflict.sides, replacement) and state != m.state]:
            verb = "changes" if len(others) == 1 else "change"
            effects.append(f"{len(others)} more {verb} too")
        is_recommended = conflict.is_open and choice == conflict.recommended_choice and plans.has_one_advice(group)
        expiry = next(filter(None, starmap(expiry_warning, choices.items())), "")
        warnings = list(filter(None, [_widening(conflict, choice, states, replacement), expiry]))
        options.append(Option(choice, key, effects, warnings, is_recommended))
    return options


def expiry_warning(conflict: Conflict, choice: str) -> str:
    if not (winner := conflict.short_lived_winner(choice)) or not winner.expires_at:
        return ""
    name, moment = "old" if winner == conflict.old else "new", spelled_out(in_viewer_zone(winner.expires_at))
    return f"{Choice(choice).label}: the {name} memory expires on {moment}. From then, recall has neither."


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
