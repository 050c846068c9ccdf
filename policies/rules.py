"""Adding, changing, ordering and deleting triage rules."""

from typing import Any
from uuid import UUID

from django.db.models import F, Max
from django.utils import timezone

from accounts.actors import Actor
from accounts.services.audit import audit
from common.errors import Invalid, WrongState
from common.lookups import find
from memories.services import decision_log
from policies.models import Then, TriageRule, TriageRuleQuerySet
from policies.sentences import sentence_for

MAX_RULES = 100
NEED_A_JUDGEMENT = ("same_agent", "kind", "recommendation", "partial", "weaker")

# A hold goes to the top, or a rule that keeps the new memory would get there first.
STARTERS: list[dict[str, Any]] = [
    {"name": "An agent's own updates", "when": {"same_agent": True}, "then": Then.KEEP_NEW},
    {"name": "Hold a guess against a statement", "when": {"weaker": True}, "then": Then.HOLD, "position": 0},
    {"name": "Hold what the judge cannot read", "when": {"unsupported": True}, "then": Then.HOLD, "position": 0},
    {"name": "Settle after three days", "when": {"weaker": False}, "then": Then.KEEP_NEW, "after_hours": 72},
]


def list_rules(actor: Actor) -> TriageRuleQuerySet:
    actor.require_staff("read triage rules")
    return TriageRule.objects.filter(organisation=actor.organisation).listed()


def unused_starters(rules: list[TriageRule]) -> list[TriageRule]:
    return [
        starter
        for starter in (TriageRule(**fields) for fields in STARTERS)
        if not any(rule.meaning == starter.meaning or rule.name == starter.name for rule in rules)
    ]


def draft_rule(*, actor: Actor, rule_id: UUID | str | None = None, **fields: Any) -> TriageRule:
    """A new rule, or a stored one, with these fields. It is checked and not saved."""
    rules = list_rules(actor)
    rule = find(rules, rule_id) if rule_id else TriageRule(organisation=actor.organisation)
    for name, value in fields.items():
        setattr(rule, name, value)
    if rule.position is None:
        rule.position = rules.aggregate(last=Max("position", default=0))["last"] + 1
    _require_sense(rule)
    return rule


def create_rule(*, actor: Actor, **fields: Any) -> TriageRule:
    actor.require_admin("change triage rules")
    with decision_log.locked(actor.organisation):
        if list_rules(actor).count() >= MAX_RULES:
            raise Invalid(f"An organisation can have up to {MAX_RULES} triage rules. Delete one first.")
        rule = draft_rule(actor=actor, **fields)
        _save(actor, rule, was_at=None)
        audit(actor, "rule.created", f"Added {rule}: {sentence_for(rule)}")
    return rule


def update_rule(*, actor: Actor, rule_id: UUID | str, version: str = "", **fields: Any) -> TriageRule:
    """With a `version`, only in place of that one. A rule that is turned on or redefined starts a new record."""
    actor.require_admin("change triage rules")
    with decision_log.locked(actor.organisation):
        before = find(list_rules(actor), rule_id)
        if version and version != before.version:
            raise WrongState(
                f"Nothing was saved, because {before} has changed since this page was drawn. Open it again."
            )
        rule = draft_rule(actor=actor, rule_id=rule_id, **fields)
        rule.updated_at = timezone.now()
        if rule.meaning != before.meaning or (rule.active and not before.active):
            rule.on_record_since = rule.updated_at
        if "active" in fields or rule.meaning != before.meaning:
            rule.paused_at = None
        _save(actor, rule, was_at=before.position)
        audit(actor, "rule.changed", _what_changed(before, rule))
    return rule


def move_rule(*, actor: Actor, rule_id: UUID | str, up: bool) -> TriageRule:
    """Move a rule past its neighbour, if it has one on that side."""
    actor.require_admin("change triage rules")
    with decision_log.locked(actor.organisation):
        rules = list_rules(actor)
        rule = find(rules, rule_id)
        above, below = rules.filter(position__lt=rule.position).reverse(), rules.filter(position__gt=rule.position)
        neighbour = (above if up else below).first()
        return update_rule(actor=actor, rule_id=rule_id, position=neighbour.position) if neighbour else rule


def delete_rule(*, actor: Actor, rule_id: UUID | str) -> TriageRule:
    """Take a rule off the list. What it decided stands, so its row is kept."""
    actor.require_admin("change triage rules")
    with decision_log.locked(actor.organisation):
        rule = find(list_rules(actor), rule_id)
        rule.active, rule.paused_at, rule.deleted_at = False, None, timezone.now()
        rule.save()
        audit(actor, "rule.deleted", f"Deleted {rule}: {sentence_for(rule)}")
    return rule


def _require_sense(rule: TriageRule) -> None:
    if rule.unsupported and rule.then != Then.HOLD:
        raise Invalid.field("then", "A write that the judge cannot read can only be held.")
    if rule.unsupported and (others := [name for name in NEED_A_JUDGEMENT if name in rule.when]):
        raise Invalid.field("when", f"A write that the judge cannot read has no conflict, so leave out {others[0]}.")
    if rule.is_timed and not rule.settles:
        raise Invalid.field("after_hours", "A rule that waits has to settle: keep the new one, the old one or both.")


def _save(actor: Actor, rule: TriageRule, *, was_at: int | None) -> None:
    """A rule that takes another's position pushes the others along."""
    others = list_rules(actor).exclude(pk=rule.pk)
    if others.filter(name=rule.name).exists():
        raise Invalid.field("name", f"There is already a rule named “{rule.name}”.")
    if others.filter(position=rule.position).exists():
        if was_at is not None and was_at < rule.position:
            others.filter(position__range=(was_at + 1, rule.position)).update(position=F("position") - 1)
        else:
            passed = others if was_at is None else others.filter(position__lt=was_at)
            passed.filter(position__gte=rule.position).update(position=F("position") + 1)
    rule.save()


def _what_changed(before: TriageRule, rule: TriageRule) -> str:
    changes = {
        f"renamed it “{rule.name}”": rule.name != before.name,
        f"turned it {'on' if rule.active else 'off'}": rule.active != before.active,
        f"moved it to position {rule.position}": rule.position != before.position,
        f"set its spot checks to {100 * rule.spot_check_share:g}%": rule.spot_check_share != before.spot_check_share,
        f"made it “{sentence_for(rule)}”": rule.meaning != before.meaning,
    }
    return f"Saved {before}: {', '.join(words for words, is_so in changes.items() if is_so) or 'no change'}."
