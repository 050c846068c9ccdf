"""Puts the conflicts that are already open into cases, by a frozen copy of the rule in `conflicts.grouping`."""

import re
from collections import defaultdict
from itertools import combinations
from typing import Any

from django.db import migrations
from django.db.models.functions import Length


def disputed_words(row: dict[str, Any], side: str) -> str:
    if words := re.findall(r"\w+", row[f"{side}_span"].casefold()):
        return f" {' '.join(words)} "
    return "" if row[f"{side}_says_more"] or row[f"{side}_length"] > 400 else "*"


def cases_among(rows: list[dict[str, Any]]) -> list[set[int]]:
    """The numbers in each case of several conflicts."""
    case_of = {row["number"]: {row["number"]} for row in rows}
    disputing: defaultdict[Any, dict[str, int]] = defaultdict(dict)

    def join(one: int, other: int) -> None:
        smaller, larger = sorted([case_of[one], case_of[other]], key=len)
        if smaller is not larger:
            larger |= smaller
            case_of.update(dict.fromkeys(smaller, larger))

    for row in rows:
        for side in ("old", "new"):
            if words := disputed_words(row, side):
                join(row["number"], disputing[row[side]].setdefault(words, row["number"]))
    for numbers in disputing.values():
        for one, other in combinations(numbers, 2):
            if one in other or other in one:
                join(numbers[one], numbers[other])
    return list({id(case): case for case in case_of.values() if len(case) > 1}.values())


def group_open_conflicts(apps: Any, schema_editor: Any) -> None:
    conflicts = apps.get_model("conflicts", "Conflict").objects
    judged = conflicts.filter(status="open", severity="high").exclude(judge="unchecked")
    columns = ["number", "old", "new", "old_says_more", "new_says_more", "old_span", "new_span"]
    for organisation in judged.values_list("organisation", flat=True).distinct():
        theirs = judged.filter(organisation=organisation)
        rows = theirs.values(*columns, old_length=Length("old__content"), new_length=Length("new__content"))
        for numbers in cases_among(list(rows)):
            theirs.filter(number__in=numbers).update(case=min(numbers))


class Migration(migrations.Migration):
    dependencies = [("conflicts", "0007_triage_rules_and_cases")]

    operations = [migrations.RunPython(group_open_conflicts, migrations.RunPython.noop)]
