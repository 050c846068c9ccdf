"""Selects the rows that come after a given place in an ordering, whether or not a row is still in that place."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Q


def place_of(row: object, ordering: Sequence[str]) -> list[Any]:
    return [getattr(row, term.removeprefix("-")) for term in ordering]


def after(place: Sequence[Any], ordering: Sequence[str]) -> Q:
    """The condition for the rows after `place`.

    `ordering` is as for `order_by`. It must tell any two rows apart, and name no column that can be null.
    """
    beyond, tied, bounds = Q(), Q(), []
    for term, value in zip(ordering, place, strict=True):
        field, comparison = (term[1:], "lt") if term.startswith("-") else (term, "gt")
        beyond |= tied & Q(**{f"{field}__{comparison}": value})
        tied &= Q(**{field: value})
        bounds.append(Q(**{f"{field}__{comparison}e": value}))
    # The first column's bound says nothing new, but it is what lets an index serve the query.
    return beyond & bounds[0]


def before(place: Sequence[Any], ordering: Sequence[str]) -> Q:
    return after(place, [term[1:] if term.startswith("-") else f"-{term}" for term in ordering])
