"""Varies what must not decide a verdict: small talk, capitals, and days and types that callers often leave out."""

import re
from dataclasses import replace
from datetime import date, timedelta
from random import Random
from typing import get_args

from conflicts.judges.local.days import names_relative_day
from memory_project.vocabulary import MemoryType
from training.examples import Example, Side

OPENERS = (
    "Quick note:", "FYI,", "Oh, and one more thing.", "Thanks, that helps!", "For the record:", "By the way,",
    "Okay, so", "Note to self:", "From the call:", "Actually,", "Hmm, let me think.", "Update:", "Decision:",
    "That's interesting, I hadn't thought of it that way.", "Sure.", "Heads up:", "Right, that makes sense.",
    "Before I forget,", "You know,", "Honestly,", "Sorry, got sidetracked there.", "No, that's all fine.",
)  # fmt: skip
CLOSERS = (
    "Can you keep that in mind?", "Thanks!", "Just so you know.", "Let me know if that's a problem.", "Any thoughts?",
    "Anyway, where were we?", "Confirmed by phone.", "Please make a note of it.", "See the thread for details.",
    "Funny how these things go.", "No action needed.", "Hope that's clear.", "That's how it stands right now.",
)  # fmt: skip

_COUNTED_FROM_TODAY = re.compile(
    r"\b(?:(?:this|last|next|coming) (?:week|month|year|quarter|\w+day)|ago|in \w+ (?:days|weeks))", re.IGNORECASE
)


def depends_on_days(example: Example) -> bool:
    return any(names_relative_day(s.text) or _COUNTED_FROM_TODAY.search(s.text) for s in (example.old, example.new))


def restyled(side: Side, random: Random) -> Side:
    roll, text = random.random(), side.text
    if roll < 0.05:
        text = f"{random.choice(OPENERS)} {text}"
    elif roll < 0.08 and text[-1] in ".!?":
        text = f"{text} {random.choice(CLOSERS)}"
    elif roll < 0.11:
        text = text.lower().rstrip(".")
    elif roll < 0.2:
        text = text.rstrip(".")
    return replace(side, text=text)


def with_some_context(example: Example, random: Random) -> Example:
    """For a pair that was written with no days or types, and so as if at one moment."""
    day = date(2024, 1, 1) + timedelta(days=random.randrange(1000))
    gap = 0 if depends_on_days(example) else random.choice([0, 0, 0, 0, 1, 1, 5, 30, 100])
    type = random.choice(get_args(MemoryType)) if random.random() < 0.2 else "fact"
    return replace(
        example,
        old=replace(example.old, day=day, type=type),
        new=replace(example.new, day=day + timedelta(days=gap), type=type),
    )


def with_less_context(example: Example, random: Random) -> Example:
    """For a pair that was written with days and types, as an agent might send it: without them, or mistyped."""
    old, new, roll = example.old, example.new, random.random()
    if roll < 0.6:
        type = "fact" if roll < 0.52 else random.choice(["event", "event", "context", "observation"])
        old, new = replace(old, type=type), replace(new, type=type)
    if random.random() < 0.25 and not depends_on_days(example):
        new = replace(new, day=old.day)
    return replace(example, old=old, new=new)
