"""Finds the rules that past reviews bear out. It is pure."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from conflicts.services.triage.trust import AGREEMENT_BOUND, has_lost_trust
from policies.models import SETTLING
from policies.triage import PATTERNS, Facts

RISK = 0.05
"""The chance that one look at the reviews proposes any rule with which reviewers agree less than the bound."""
# With fewer, not even a clean record could clear the bound, so such a rule is not tried.
FEWEST_REVIEWS = math.ceil(math.log(RISK, AGREEMENT_BOUND))
TRIED = ("same_agent", "workflow", "agent", "weaker", "recommendation", "kind", "type", "provenance")
# Where all of its evidence is alike in one of these, a proposal goes no further.
LIMITING = ("same_agent", "workflow", "weaker")
MAX_CONDITIONS = 2

Conditions = tuple[tuple[str, Any], ...]


@dataclass(frozen=True)
class Review:
    facts: Facts
    choice: str
    safe: Set[str]
    """What a rule could have done."""
    decision: Hashable
    """Conflicts that were decided with one click are one piece of evidence."""
    was_automatic: bool = False
    """A policy or a rule settled it. Then it counts against a rule that would choose otherwise, and for none."""


@dataclass(frozen=True)
class Earned:
    when: dict[str, Any]
    then: str
    agreeing: list[int]
    """Places among the reviews."""
    exceptions: list[int]
    bound: float
    tried: int


def rules_earned_by(reviews: Sequence[Review]) -> list[Earned]:
    """`reviews` are oldest first. The best-founded rule comes first, and none mostly repeats an earlier one."""
    groups = _groups(reviews)
    earned = [rule for places, when in groups.items() for rule in _try(when, places, reviews, tried=len(groups))]
    chosen: list[Earned] = []
    covered: set[int] = set()
    for rule in sorted(earned, key=lambda rule: -rule.bound):
        if len(set(rule.agreeing) - covered) >= FEWEST_REVIEWS and not any(
            _overreaches(rule, other) for other in earned
        ):
            chosen.append(rule)
            covered.update(rule.agreeing)
    return chosen


def lower_bound(agreed: int, total: int, *, risk: float) -> float:
    """Clopper and Pearson's: the rate at which `agreed` or more of `total` would have only this chance."""
    low, high = 0.0, 1.0
    while agreed and high - low > 1e-6:
        rate = (low + high) / 2
        low, high = (rate, high) if _chance_of_at_least(agreed, total, rate) < risk else (low, rate)
    return low


def _chance_of_at_least(agreed: int, total: int, rate: float) -> float:
    return sum(
        math.exp(math.log(math.comb(total, count)) + count * math.log(rate) + (total - count) * math.log1p(-rate))
        for count in range(agreed, total + 1)
    )


def _overreaches(rule: Earned, narrower: Earned) -> bool:
    """To go beyond a limit that holds for nearly all of its evidence, a rule needs as many reviews as a new one."""
    limits = [{name: each.when[name] for name in LIMITING if name in each.when}.items() for each in (rule, narrower)]
    beyond = set(rule.agreeing) - set(narrower.agreeing)
    return rule.then == narrower.then and limits[0] < limits[1] and len(beyond) < FEWEST_REVIEWS


def _groups(reviews: Sequence[Review]) -> dict[tuple[int, ...], Conditions]:
    """The places of the reviews that each set of conditions picks out. Sets that pick out the same are one trial."""
    places: defaultdict[Conditions, list[int]] = defaultdict(list)
    for size in range(1, MAX_CONDITIONS + 1):
        for names in combinations(TRIED, size):
            for place, review in enumerate(reviews):
                places[tuple((name, review.facts[name]) for name in names)].append(place)
    groups: dict[tuple[int, ...], Conditions] = {}
    for conditions, picked in places.items():
        if len(picked) >= FEWEST_REVIEWS and all(_can_be_written(*condition) for condition in conditions):
            groups.setdefault(tuple(picked), conditions)
    return groups


def _can_be_written(name: str, value: Any) -> bool:
    return value not in ("", None) and not (name in PATTERNS and "*" in value)


def _try(conditions: Conditions, places: Sequence[int], reviews: Sequence[Review], *, tried: int) -> Iterator[Earned]:
    """Reviewers can nearly always agree with only one of the three actions, so these count as one trial."""
    for then in SETTLING:
        evidence = _evidence_on(then, places, reviews)
        opinions = [reviews[place].choice == then for place in evidence]
        if sum(opinions) <= AGREEMENT_BOUND * len(opinions) or has_lost_trust(opinions):
            continue
        if (bound := lower_bound(sum(opinions), len(opinions), risk=RISK / tried)) > AGREEMENT_BOUND:
            agreeing = [place for place in evidence if reviews[place].choice == then]
            exceptions = [place for place in evidence if reviews[place].choice != then]
            when = dict(conditions) | _alike_in([reviews[place].facts for place in evidence])
            yield Earned(when, then, agreeing, exceptions, bound, tried)


def _evidence_on(then: str, places: Sequence[int], reviews: Sequence[Review]) -> list[int]:
    """One place for each decision: an exception, if it has one."""
    by_decision: dict[Hashable, int] = {}
    for place in places:
        review = reviews[place]
        if then in review.safe and review.choice != then:
            by_decision[review.decision] = place
        elif then in review.safe and not review.was_automatic:
            by_decision.setdefault(review.decision, place)
    return list(by_decision.values())


def _alike_in(facts: Sequence[Facts]) -> dict[str, Any]:
    first = facts[0]
    alike = [name for name in LIMITING if all(other[name] == first[name] for other in facts)]
    return {name: first[name] for name in alike if _can_be_written(name, first[name])}
