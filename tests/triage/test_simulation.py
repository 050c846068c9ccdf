"""Seeded teams, through the functions that propose rules and pause them."""

from dataclasses import replace
from random import Random

import pytest

from conflicts.services.triage.spot_checks import is_drawn
from conflicts.services.triage.trust import RECENT_DECISIONS, has_lost_trust, is_below_bound
from insights.services.earning import Review, lower_bound, rules_earned_by
from policies.models import SETTLING

SEEDS = range(20)


def reviews(seed, count, choose):
    random = Random(seed)
    options = {
        "same_agent": [True, False],
        "workflow": ["", "sales", "launch"],
        "agent": ["planner", "scraper", "support", "coder"],
        "weaker": [False, False, True],
        "recommendation": ["keep_new", "keep_new", "keep_old"],
        "kind": ["update", "contradiction"],
        "type": ["fact", "decision", "preference"],
        "provenance": ["explicit_statement", "inferred"],
    }
    drawn = [{name: random.choice(values) for name, values in options.items()} for _ in range(count)]
    return [Review(facts, choose(facts, random), set(SETTLING), object()) for facts in drawn]


def at_random(facts, random):
    return random.choice(SETTLING)


def keeping_new(rate, *, only_own=False):
    def choose(facts, random):
        if only_own and not facts["same_agent"]:
            return at_random(facts, random)
        return "keep_new" if random.random() < rate else "keep_old"

    return choose


def decisions_until_pause(seed, agreement, *, limit=1000, noticed=0.0):
    """A reviewer answers each spot check, and overturns the share `noticed` of the rule's other errors."""
    random, checks, decisions = Random(seed), [], []
    for number in range(1, limit):
        is_right, is_checked = random.random() < agreement(number), is_drawn(number, 0.05)
        checks += [is_right] * is_checked
        decisions.append(is_right or not (is_checked or random.random() < noticed))
        if has_lost_trust(checks) or is_below_bound(decisions[-RECENT_DECISIONS:]):
            return number
    return None


def test_random_reviews_earn_no_rule():
    assert [seed for seed in SEEDS if rules_earned_by(reviews(seed, 400, at_random))] == []


def test_a_team_just_below_the_bound_earns_none_although_some_of_its_groups_look_perfect():
    histories = [reviews(seed, 400, keeping_new(0.89)) for seed in SEEDS]
    assert [history for history in histories if rules_earned_by(history)] == []


def test_a_consistent_team_earns_the_rule_that_it_follows():
    for seed in SEEDS:
        (earned,) = rules_earned_by(reviews(seed, 400, keeping_new(0.995, only_own=True)))
        assert (earned.when["same_agent"], earned.then) == (True, "keep_new")


def test_a_team_that_has_just_changed_its_mind_earns_none():
    history = reviews(0, 400, keeping_new(1))
    assert rules_earned_by(history)
    assert not rules_earned_by([*history, *reviews(1, 40, keeping_new(0))])


def test_what_a_policy_settled_is_no_evidence_for_a_rule_but_counts_against_one():
    facts = reviews(0, 1, at_random)[0].facts
    by_policy = [Review(facts, "keep_new", set(SETTLING), number, was_automatic=True) for number in range(200)]
    assert not rules_earned_by(by_policy)
    assert not rules_earned_by([*by_policy, *(Review(facts, "keep_both", set(SETTLING), object()) for _ in range(60))])


def test_a_few_reviews_elsewhere_do_not_widen_a_rule():
    def history(count, **alike):
        return [replace(each, facts=each.facts | alike) for each in reviews(0, count, keeping_new(1))]

    own = history(120, same_agent=True, workflow="releases", weaker=False)
    for others, when in [(28, {"same_agent": True, "workflow": "releases", "weaker": False}), (29, {"weaker": False})]:
        earned = rules_earned_by(own + history(others, same_agent=False, workflow="sales", weaker=False))
        assert [rule.when for rule in earned] == [when]


def test_one_click_is_one_review():
    history = reviews(0, 400, keeping_new(1))
    assert not rules_earned_by([replace(review, decision=place // 20) for place, review in enumerate(history)])


def test_a_rule_pauses_soon_after_the_team_changes_its_mind_and_not_before():
    for seed in SEEDS:
        assert 500 < decisions_until_pause(seed, lambda number: 0.99 if number <= 500 else 0.2) <= 700


def test_overturns_hasten_a_pause_but_do_not_bring_one_on_a_good_rule():
    for seed in SEEDS:
        assert 500 < decisions_until_pause(seed, lambda number: 0.99 if number <= 500 else 0.2, noticed=1) <= 525


def test_the_share_that_is_drawn_is_the_one_asked_for_in_any_routine():
    for step in (1, 2, 3, 7, 10, 20):
        assert sum(is_drawn(number * step, 0.05) for number in range(1, 1001)) == pytest.approx(50, abs=5)


@pytest.mark.parametrize(
    ("agreed", "total", "bound"), [(59, 59, 0.9505), (58, 59, 0.9221), (90, 100, 0.8363), (0, 9, 0)]
)
def test_the_bound_is_clopper_and_pearsons(agreed, total, bound):
    assert lower_bound(agreed, total, risk=0.05) == pytest.approx(bound, abs=1e-4)
