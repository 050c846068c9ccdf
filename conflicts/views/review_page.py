"""What the review page shows of a conflict and its case."""

from dataclasses import dataclass
from typing import Any

from django.http import QueryDict

from accounts.sessions import PageRequest
from conflicts.diff import MarkedText, diff_disputed
from conflicts.forms import ResolveForm, ShownField
from conflicts.models import Conflict
from conflicts.services.disputes import held_against
from conflicts.services.review import plans, queue
from conflicts.services.review.cases import Case
from conflicts.services.review.merging import MergeDraft, merge_draft, other_disputes
from conflicts.services.review.recent import recent_decisions
from conflicts.services.triage.spot_checks import spot_check_of
from conflicts.views.options import options_for, shared_reach
from conflicts.views.versions import Version, recommended_among, versions_in
from memories.models import Memory
from policies.behaviours import PolicyName

EARLIER_VERSIONS = 3


@dataclass(frozen=True)
class Side:
    name: str
    memory: Memory
    text: MarkedText
    earlier: list[Memory]


def page_context(request: PageRequest, conflict: Conflict, form: ResolveForm | None) -> dict[str, Any]:
    """Showing a case also claims it. `form` is what was sent from this same page, if it comes back."""
    case = Case(queue.case_of(conflict))
    queue.claim(case.conflicts, actor=request.actor)
    group = plans.review_group(conflict)
    shown = list(dict.fromkeys([*case.conflicts, *group]))
    replacement = plans.replacement_for(group)
    draft = merge_draft(group)
    versions = versions_in(case) if len(case.conflicts) > 1 else []
    options = options_for(conflict, group, replacement) if request.actor.can_review else []
    earlier, later = conflict.sides_in_time
    texts = diff_disputed(
        conflict.old.content, conflict.new.content, old_span=conflict.old_span, new_span=conflict.new_span
    )
    successors = set(Memory.objects.filter(superseded_by__in=conflict.sides).values_list("superseded_by", flat=True))
    return {
        "conflict": conflict,
        "sides": [
            Side(name, memory, text, _earlier_versions(memory) if memory.pk in successors else [])
            for name, memory, text in zip(("Old", "New"), conflict.sides, texts, strict=True)
        ],
        "options": options,
        "warnings": [warning for option in options for warning in option.warnings],
        "shown": shown,
        "waiting": held_against(_active_sides(group), except_in=group) if options else [],
        "ticked": _ticked(request.POST if form else None, versions, shown),
        "recommended_version": None if form else recommended_among(versions, case),
        "spot_check": spot_check_of(conflict),
        "holder": _holder_of(conflict),
        "some_expire_sooner": len({version.memory.expires_at for version in versions}) > 1,
        "group": group,
        "others_that_say_more": plans.others_that_say_more(group),
        "replacement": replacement,
        "draft": draft,
        "other_disputes": other_disputes(group),
        "form": form or ResolveForm(initial=_defaults(conflict, replacement, draft)),
        "change": {
            "earlier": earlier,
            "later": later,
            "reaches_less": not later.reach.covers(earlier.reach),
            "ends_more": conflict.says_more(earlier),
        },
        "versions": versions,
        "shared_reach": shared_reach([version.memory for version in versions]),
        "recent": recent_decisions(request.actor),
    }


def _ticked(sent: QueryDict | None, versions: list[Version], shown: list[Conflict]) -> list[Version]:
    """The claims to show ticked: at first, all that need no sparing, and after a refusal, those that were sent.

    If the refused page was stale, any that there is now reason to spare is unticked.
    """
    unspared = [version for version in versions if not version.spared_because]
    if sent is None:
        return unspared
    is_fresh = set(sent.getlist("shown")) == set(map(ShownField.value_for, shown))
    return [each for each in (versions if is_fresh else unspared) if str(each.memory.pk) in sent.getlist("retire")]


def _active_sides(group: list[Conflict]) -> list[Memory]:
    return [side for conflict in group for side in conflict.sides if side.is_active]


def _holder_of(conflict: Conflict) -> str:
    """The policy that held the write, if no rule did."""
    if not (held := conflict.held_side) or not conflict.holds_write or conflict.rule_id:
        return ""
    written = held.changes.filter(status_before="", decision__rule="")
    policy = written.values_list("decision__policy", flat=True).first()
    return PolicyName(policy).label if policy in PolicyName.values else ""


def _defaults(conflict: Conflict, replacement: Memory, draft: MergeDraft) -> dict[str, Any]:
    return {
        "manual_content": draft.text,
        "manual_type": conflict.new.type,
        "manual_valid_from": replacement.valid_from,
        "manual_valid_to": replacement.valid_to,
        "changed_at": conflict.sides_in_time[1].takes_over_at,
    }


def _earlier_versions(memory: Memory) -> list[Memory]:
    return list(memory.predecessors.order_by("-created_at")[:EARLIER_VERSIONS])
