"""LangGraph's conditions on values and on namespaces."""

import operator
from typing import Any

from langgraph.store.base import MatchCondition

ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


def value_matches(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, list | tuple):
        return isinstance(value, list) and len(value) == len(wanted) and all(map(value_matches, value, wanted))
    if not isinstance(wanted, dict):
        return bool(value == wanted)
    if any(name.startswith("$") for name in wanted):
        return all(_compare(value, name, operand) for name, operand in wanted.items())
    return isinstance(value, dict) and all(value_matches(value.get(name), inner) for name, inner in wanted.items())


def namespace_matches(namespace: tuple[str, ...], condition: MatchCondition) -> bool:
    start = 0 if condition.match_type == "prefix" else len(namespace) - len(condition.path)
    labels = zip(namespace[start:], condition.path, strict=False)
    return len(namespace) >= len(condition.path) and all(wanted in ("*", label) for label, wanted in labels)


def _compare(value: Any, name: str, operand: Any) -> bool:
    if name in ("$eq", "$ne"):
        return bool(value == operand) == (name == "$eq")
    if name not in ORDERINGS:
        raise ValueError(f"There is no operator {name}.")
    if isinstance(value, str) and isinstance(operand, str) and not (_is_number(value) and _is_number(operand)):
        return bool(ORDERINGS[name](value, operand))  # Such as two ISO dates.
    return _is_number(value) and bool(ORDERINGS[name](float(value), float(operand)))


def _is_number(value: Any) -> bool:
    try:
        float(value)
    except (TypeError, ValueError):
        return False
    return True
