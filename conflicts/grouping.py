"""Which open conflicts are about one fact."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import Any

from django.db.models.functions import Length

from conflicts.models import Conflict, ConflictQuerySet
from conflicts.models.conflict import NEEDS_REVIEW, UNCHECKED

# A longer memory is taken to say several things, even if the judge has not said which of them is in dispute.
MAX_ONE_FACT = 400
WHOLE = "*"

Row = Mapping[str, Any]


def assign_cases(conflicts: ConflictQuerySet) -> None:
    """Set `case` on these conflicts. They must be one organisation's, and include all of each case that they touch."""
    conflicts.exclude(NEEDS_REVIEW).exclude(case=None).update(case=None)
    columns = [f"{side}{suffix}" for side in ("old", "new") for suffix in ("", "_says_more", "_span")]
    lengths = {"old_length": Length("old__content"), "new_length": Length("new__content")}
    rows = list(conflicts.filter(NEEDS_REVIEW).values("pk", "number", "case", "judge", *columns, **lengths))
    leads = _leads_of(rows)
    sizes, moved = Counter(leads.values()), defaultdict(list)
    for row in rows:
        lead = leads[row["number"]]
        if (case := lead if sizes[lead] > 1 else None) != row["case"]:
            moved[case].append(row["pk"])
    for case, ids in moved.items():
        Conflict.objects.filter(pk__in=ids).update(case=case)


def _leads_of(rows: Iterable[Row]) -> dict[int, int]:
    """For each conflict's number, the lowest number in its case. Two are one case if they dispute the same words."""
    leads: dict[int, int] = {}
    disputing: defaultdict[Any, dict[str, int]] = defaultdict(dict)

    def lead_of(number: int) -> int:
        while leads[number] != number:
            leads[number] = number = leads[leads[number]]
        return number

    def join(*numbers: int) -> None:
        lowest, highest = sorted(map(lead_of, numbers))
        leads[highest] = lowest

    for row in rows:
        number = leads.setdefault(row["number"], row["number"])
        for side in ("old", "new"):
            if words := _disputed_words(row, side):
                join(number, disputing[row[side]].setdefault(words, number))
    for numbers in disputing.values():
        for one, other in combinations(numbers, 2):
            if one in other or other in one:
                join(numbers[one], numbers[other])
    return {number: lead_of(number) for number in leads}


def _disputed_words(row: Row, side: str) -> str:
    """The words of this side that are in dispute, or `WHOLE`. Empty if they are unknown, which joins no case."""
    if row["judge"] == UNCHECKED:
        return ""
    if words := re.findall(r"\w+", row[f"{side}_span"].casefold()):
        return f" {' '.join(words)} "
    return "" if row[f"{side}_says_more"] or row[f"{side}_length"] > MAX_ONE_FACT else WHOLE
