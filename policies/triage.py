"""Who decides a conflict: the first rule that matches, or else the policy. All of it is pure."""

import glob
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from fnmatch import fnmatchcase
from typing import Any

from memories.models import Memory, Provenance, Status
from policies.behaviours import Clash, Fate, PolicyName, may_retire, was_said_later
from policies.models import Policy, Then, TriageRule

PATTERNS = ("workflow", "agent")
STRONGEST = Memory(confidence=1, provenance=Provenance.EXPLICIT_STATEMENT)

Facts = Mapping[str, Any]
"""What rules' conditions are compared with, by the conditions' names."""


def facts_of(write: Memory, clash: Clash) -> Facts:
    return _facts_of_write(write) | {
        # A reviewer's text carries an agent's name, but is neither that agent's own nor another's.
        "same_agent": None if clash.rival.is_a_persons_correction else write.agent == clash.rival.agent,
        "kind": clash.kind,
        "recommendation": clash.recommendation,
        "partial": clash.partial,
        "weaker": write.is_weaker_than(clash.rival),
        "unsupported": False,
    }


def meets(facts: Facts, conditions: Mapping[str, Any]) -> bool:
    """Whether the facts meet every condition. One about a fact that is not known yet counts as met."""
    return all(
        _fits(facts[name], wanted) if name in PATTERNS else facts.get(name, wanted) == wanted
        for name, wanted in conditions.items()
    )


def is_safe(then: str, write: Memory, clash: Clash) -> bool:
    """A rule retires no more than a policy may, and never lets a backfill displace what was said after it."""
    rival = clash.rival
    if clash.is_only_requested and then in (Then.KEEP_NEW, Then.KEEP_OLD):
        return False
    if then == Then.KEEP_NEW:
        return may_retire(write, rival, loser_says_more=clash.rival_says_more) and was_said_later(write, than=rival)
    if then == Then.KEEP_OLD:
        return may_retire(rival, write, loser_says_more=clash.write_says_more) and not rival.is_yet_to_begin
    return True


@dataclass(frozen=True)
class Triage:
    policy: Policy
    rules: Sequence[TriageRule] = ()
    """The active ones, in order."""

    @classmethod
    def of(cls, policy: Policy, rules: Iterable[TriageRule]) -> "Triage":
        return cls(policy, list(rules) if policy.behaviour.checks_writes else ())

    def without_policy(self) -> "Triage":
        """What no rule decides is left to a reviewer."""
        return replace(self, policy=Policy(name=PolicyName.FLAG_FOR_REVIEW))

    def checks_at_once(self, write: Memory) -> bool:
        return self.policy.behaviour.checks_at_once or self.may_block(write) or bool(self.rule_for_unreadable(write))

    def may_block(self, write: Memory) -> bool:
        """Whether a conflict could lead to a 409."""
        known = _facts_of_write(write) | {"unsupported": False}
        if not write.is_weaker_than(STRONGEST):
            known["weaker"] = False
        return self.policy.behaviour.may_block(write) or any(r.blocks and meets(known, r.when) for r in self.rules)

    def rule_for_unreadable(self, write: Memory) -> TriageRule | None:
        return next((r for r in self.rules if r.unsupported and meets(_facts_of_write(write), r.when)), None)

    def rule_for(self, write: Memory, clash: Clash, *, timed: bool = False) -> TriageRule | None:
        if not (self.rules and clash.is_judged):
            return None
        facts = facts_of(write, clash)
        return next((rule for rule in self.rules if rule.is_timed == timed and meets(facts, rule.when)), None)

    def rule_to_settle(self, write: Memory, clash: Clash, *, waited: timedelta) -> TriageRule | None:
        """The timed rule that settles a review now. An earlier one that waits longer keeps later ones from it."""
        rule = self.rule_for(write, clash, timed=True)
        is_due = rule and waited >= timedelta(hours=rule.after_hours or 0) and is_safe(rule.then, write, clash)
        return rule if is_due else None

    def decide(
        self,
        write: Memory,
        clashes: Sequence[Clash],
        *,
        named: Memory | None = None,
        checked: bool = True,
        readable: bool = True,
    ) -> Fate:
        """What becomes of a write. Where verdicts differ, a hold comes first, and a write that loses retires nothing.

        `named` is the memory that it asks to replace. Unless `checked`, there may be more clashes than these.
        """
        if write.has_lapsed:  # It will never be recalled, so it must not retire anything.
            return Fate(Status.EXPIRED)
        if clashes and not readable and (unread := self.rule_for_unreadable(write)):
            return Fate(Status.HELD, rule=unread, rules={clash.rival: unread for clash in clashes})
        if not all(clash.is_judged for clash in clashes):
            return Fate(Status.HELD)
        rules = {clash.rival: rule for clash in clashes if (rule := self.rule_for(write, clash))}
        by_policy = self.policy.behaviour.decide(write, [c for c in clashes if c.rival not in rules], named=named)
        verdicts = {c.rival: self._verdict(rules[c.rival], write, c) for c in clashes if c.rival in rules}
        fate = _combined(by_policy, verdicts, rules) if rules else by_policy
        if fate.status == Status.ACTIVE and not checked and (self.may_block(write) or self.rule_for_unreadable(write)):
            return Fate(Status.HELD)  # A clash that the check did not reach might block it, or its being unreadable.
        return fate

    def _verdict(self, rule: TriageRule, write: Memory, clash: Clash) -> str:
        """What a rule may not settle goes to a person, and not to a policy that might decide the other way."""
        if is_safe(rule.then, write, clash):
            return rule.then
        return Then.HOLD if self.policy.behaviour.may_block(write) else Then.REVIEW


def _combined(by_policy: Fate, verdicts: Mapping[Memory, str], rules: Mapping[Memory, TriageRule]) -> Fate:
    rivals = {then: [rival for rival, verdict in verdicts.items() if verdict == then] for then in Then}

    def first_rule(*thens: Then) -> TriageRule | None:
        return next((rules[rival] for then in thens for rival in rivals[then]), None)

    def rules_that(*thens: Then) -> dict[Memory, TriageRule]:
        return {rival: rules[rival] for then in thens for rival in rivals[then]}

    if rivals[Then.HOLD] or by_policy.status == Status.HELD:
        return Fate(Status.HELD, rule=first_rule(Then.HOLD), rules=rules_that(Then.HOLD))
    if by_policy.loses_to:
        return by_policy
    if winners := rivals[Then.KEEP_OLD]:
        return Fate(Status.REMOVED, loses_to=winners, rule=first_rule(Then.KEEP_OLD), rules=rules_that(Then.KEEP_OLD))
    return replace(
        by_policy,
        beats=[*by_policy.beats, *rivals[Then.KEEP_NEW]],
        stands_beside=rivals[Then.KEEP_BOTH],
        rule=None if by_policy.beats else first_rule(Then.KEEP_NEW, Then.KEEP_BOTH, Then.REVIEW),
        rules=rules,
    )


def _facts_of_write(write: Memory) -> dict[str, Any]:
    return {"workflow": write.workflow, "agent": write.agent, "type": write.type, "provenance": write.provenance}


def _fits(name: str, pattern: str) -> bool:
    """Whether the name matches a pattern in which only * is special."""
    return fnmatchcase(name, "*".join(map(glob.escape, pattern.split("*"))))
