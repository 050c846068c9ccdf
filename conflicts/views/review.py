"""The review page, and moving from one conflict to the next."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.views.decorators.http import require_http_methods, require_safe

from accounts.sessions import PageRequest, follows_link_to
from common.toasts import announce
from conflicts.diff import MarkedText, diff_disputed
from conflicts.forms import DecisionForm, KeepOneForm, ResolveForm, SplitOffForm, SpotCheckForm
from conflicts.models import Choice, Conflict
from conflicts.services.disputes import held_against
from conflicts.services.review import plans, queue, resolution
from conflicts.services.review.cases import QUEUE_ORDER, Case
from conflicts.services.review.merging import MergeDraft, merge_draft, other_disputes
from conflicts.services.review.recent import recent_decisions
from conflicts.services.review.staleness import stamp_of
from conflicts.services.triage.spot_checks import answer_spot_check, spot_check_of
from conflicts.views.options import options_for, shared_reach
from conflicts.views.selection import Selection
from conflicts.views.versions import Version, recommended_among, versions_in
from memories.models import Memory
from memories.services.recall import related_to
from policies.behaviours import PolicyName

SKIPPED = "skipped"
MAX_SKIPPED = 200
EARLIER_VERSIONS = 3
RELATED = 5


@dataclass(frozen=True)
class Side:
    name: str
    memory: Memory
    text: MarkedText
    earlier: list[Memory]


@require_http_methods(["GET", "POST"])
@follows_link_to(Conflict)
def review(request: PageRequest, pk: UUID) -> HttpResponse:
    """The page is one form, so that a refusal of any of its buttons gives back all that was typed."""
    conflict = resolution.get_conflict(request.actor, pk)
    selection = Selection(request)
    form = None
    if request.method == "POST":
        form = _bound_form(request)
        if "edit" in request.POST:  # Without JavaScript, a panel opens by a round trip.
            form = ResolveForm(initial=request.POST.dict())
        elif form.is_valid():
            case = [member.pk for member in queue.case_of(conflict)]
            with form.catching_refusals():
                if "keep" in request.POST:
                    _keep_one(request)
                elif "agreed" in request.POST:
                    _answer_spot_check(request, conflict)
                elif "split_off" in request.POST:
                    _split_off(request, conflict)
                else:
                    _resolve(request, conflict, form)
                if "stay" in request.POST:
                    return redirect(selection.url("queue"))
                if len(case) > 1 and (
                    rest := Conflict.objects.filter(pk__in=case).open().order_by(*QUEUE_ORDER).first()
                ):
                    return _go_to(request, selection, rest)
                return _advance(request, selection, after=conflict)
            conflict = resolution.get_conflict(request.actor, pk)
    context = _page(request, conflict, form) | {"selection": selection, "panel": _open_panel(request, form)}
    if request.method == "POST" and not conflict.is_open:
        context["rest_of_case"] = _still_open(request)
    return render(request, "conflicts/review.html", context)


@require_safe
def start(request: PageRequest) -> HttpResponse:
    request.session.pop(SKIPPED, None)
    return _advance(request, Selection(request), after=None)


@require_safe
def move(request: PageRequest, pk: UUID, *, direction: str) -> HttpResponse:
    conflict = resolution.get_conflict(request.actor, pk)
    selection = Selection(request)
    if direction == "previous":
        previous = queue.preceding(selection.conflicts, conflict).first()
        if not previous:
            messages.info(request, "This is the first one.")
        return _go_to(request, selection, previous or conflict)
    if direction == "skip":
        request.session[SKIPPED] = [*request.session.get(SKIPPED, []), str(pk)][-MAX_SKIPPED:]
    return _advance(request, selection, after=conflict)


@require_safe
def related(request: PageRequest, pk: UUID) -> HttpResponse:
    conflict = resolution.get_conflict(request.actor, pk)
    memories = related_to(conflict.sides, actor=request.actor, limit=RELATED)
    return render(request, "conflicts/related.html", {"conflict": conflict, "memories": memories})


def _resolve(request: PageRequest, conflict: Conflict, form: ResolveForm) -> None:
    group = plans.review_group(conflict)
    arguments = form.arguments(replacement=plans.replacement_for(group), later=conflict.sides_in_time[1])
    if arguments["action"] == Choice.MANUAL:
        merge_draft(group).refuse_if_unedited(arguments["manual_content"])
    decision = resolution.resolve_conflict(actor=request.actor, conflict_id=conflict.pk, **arguments)
    done = "Not a conflict:" if arguments["not_a_conflict"] else f"{decision.get_action_display()} on"
    announce(request, decision, f"{done} #{conflict.number}.")


def _keep_one(request: PageRequest) -> None:
    decision = resolution.keep_one(actor=request.actor, **KeepOneForm(request.POST).valid_data())
    announce(request, decision, f"Kept one of {decision.changes.count()} versions.")


def _split_off(request: PageRequest, conflict: Conflict) -> None:
    fields = dict(SplitOffForm(request.POST).valid_data())
    leaving = fields.pop("split_off")
    decision = resolution.split_off(actor=request.actor, conflict_id=conflict.pk, memory_ids=leaving, **fields)
    announce(request, decision, "Split off a claim, as about something else.")


def _answer_spot_check(request: PageRequest, conflict: Conflict) -> None:
    fields = SpotCheckForm(request.POST).valid_data()
    answer_spot_check(actor=request.actor, conflict_id=conflict.pk, **fields)
    messages.success(
        request, f"You {'agreed' if fields['agreed'] else 'disagreed'} with the rule on #{conflict.number}."
    )


def _advance(request: PageRequest, selection: Selection, *, after: Conflict | None) -> HttpResponse:
    skipped = request.session.get(SKIPPED, [])
    if following := queue.take_next(selection.conflicts, actor=request.actor, after=after, skipped=skipped):
        return _go_to(request, selection, following) if after else redirect(selection.url("review", following.pk))
    request.session.pop(SKIPPED, None)
    queue.claim([], actor=request.actor)
    if selection.tab.is_work and selection.conflicts.exists():
        messages.info(
            request, "You have been through the list. What is left was passed over, or is with another reviewer."
        )
    return redirect(selection.url("queue"))


def _go_to(request: PageRequest, selection: Selection, conflict: Conflict) -> HttpResponse:
    """From one review page to another. With htmx, that takes no second request and leaves the sidebar in place."""
    url = selection.url("review", conflict.pk)
    if not request.htmx.boosted:
        return redirect(url)
    context = _page(request, conflict, None) | {"selection": selection, "frame": "main_only.html"}
    headers = {"HX-Push-Url": url, "HX-Retarget": "#main", "HX-Reswap": "innerHTML show:window:top"}
    return HttpResponse(render_to_string("conflicts/review.html", context, request), headers=headers)


def _still_open(request: PageRequest) -> Conflict | None:
    """Of the conflicts that a refused page showed."""
    form = DecisionForm(request.POST)
    form.is_valid()
    shown = Conflict.objects.visible_to(request.actor).filter(pk__in=form.cleaned_data.get("shown", {}))
    return shown.open().high().order_by(*QUEUE_ORDER).first()


def _bound_form(request: PageRequest) -> ResolveForm:
    """A button sends one value, and "Not a conflict" and "It changed" each need two."""
    data = request.POST.copy()
    if "not_a_conflict" in data or "is_a_change" in data:
        data["action"] = Choice.KEEP_BOTH
    form = ResolveForm(data)
    form.fields["action"].required = data.keys().isdisjoint({"keep", "split_off", "agreed"})
    return form


def _open_panel(request: PageRequest, form: ResolveForm | None) -> str:
    faulty = set(form.errors) if form else set()
    if request.POST.get("edit") == "change" or "is_a_change" in request.POST or "changed_at" in faulty:
        return "change"
    is_editing = "edit" in request.POST or request.POST.get("action") == Choice.MANUAL
    return "editor" if is_editing or faulty & {"manual_valid_from", "manual_valid_to"} else ""


def _ticked(sent: QueryDict | None, versions: list[Version], shown: list[Conflict]) -> list[Version]:
    """A refusal never ticks a claim again. After a stale page, it unticks those that there is now reason to spare."""
    unspared = [version for version in versions if not version.spared_because]
    if sent is None:
        return unspared
    is_fresh = set(sent.getlist("shown")) == {f"{conflict.pk}:{stamp_of(conflict)}" for conflict in shown}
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


def _page(request: PageRequest, conflict: Conflict, form: ResolveForm | None) -> dict[str, Any]:
    """`form` is what was sent from this same page, if it comes back."""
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
