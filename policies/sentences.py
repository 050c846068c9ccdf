"""A triage rule in plain words."""

from django.template.defaultfilters import pluralize

from memories.models import Provenance
from policies.models import KINDS, RECOMMENDATIONS, Then, TriageRule

DEEDS = {None: "contradicts a memory", True: "updates its own memory", False: "contradicts another agent's memory"}
UNREADABLE = "writes what the judge cannot read"
STRENGTHS = {True: "weaker", False: "no weaker"}
EXTENTS = {True: "only part of a memory is in dispute", False: "all of the memory is in dispute"}


def sentence_for(rule: TriageRule) -> str:
    who = f"an agent matching {rule.agent}" if "*" in rule.agent else rule.agent or "an agent"
    where = f"a workflow matching {rule.workflow}" if "*" in rule.workflow else f"the workflow {rule.workflow}"
    deed = f"{who} {UNREADABLE if rule.unsupported else DEEDS[rule.same_agent]}"
    clauses = [
        f"{deed} in {where}" if rule.workflow else deed,
        _clause("the new memory is", _traits(rule)),
        _clause("the judge", _findings(rule)),
        "" if rule.partial is None else EXTENTS[rule.partial],
        "" if rule.after_hours is None else f"nobody has decided after {_spelled(rule.after_hours)}",
    ]
    *others, last = filter(None, clauses)
    return f"When {', '.join([*others, f'and {last}']) if others else last}, {Then(rule.then).label}."


def _traits(rule: TriageRule) -> list[str]:
    return [
        rule.type and f"of type {rule.type}",
        rule.provenance and Provenance(rule.provenance).label.lower(),
        "" if rule.weaker is None else STRENGTHS[rule.weaker],
    ]


def _findings(rule: TriageRule) -> list[str]:
    return [
        rule.kind and f"calls it {KINDS[rule.kind]}",
        rule.recommendation and f"recommends {RECOMMENDATIONS[rule.recommendation]}",
    ]


def _clause(subject: str, predicates: list[str]) -> str:
    return f"{subject} {' and '.join(filter(None, predicates))}" if any(predicates) else ""


def _spelled(hours: float) -> str:
    count, unit = (hours / 24, "day") if hours and not hours % 24 else (hours, "hour")
    return f"{count:g} {unit}{pluralize(count)}"
