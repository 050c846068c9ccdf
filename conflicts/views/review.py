"""Deciding on the review page, and moving from one conflict to the next."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.views.decorators.http import require_http_methods, require_safe

from accounts.sessions import PageRequest, follows_link_to
from common.toasts import announce
from conflicts.forms import DecisionForm, KeepOneForm, ResolveForm, SplitOffForm, SpotCheckForm
from conflicts.models import Choice, Conflict
from conflicts.services.review import plans, queue, resolution
from conflicts.services.review.cases import QUEUE_ORDER
from conflicts.services.review.merging import merge_draft
from conflicts.services.triage.spot_checks import answer_spot_check
from conflicts.views.review_page import page_context
from conflicts.views.selection import Selection
from memories.services.recall import related_to

SKIPPED = "skipped"
MAX_SKIPPED = 200
RELATED = 5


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
            with form.catching_refusals():
                return _decide_and_go_on(request, selection, conflict, form)
            conflict = resolution.get_conflict(request.actor, pk)
    context = page_context(request, conflict, form) | {"selection": selection, "panel": _open_panel(request, form)}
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


def _decide_and_go_on(
    request: PageRequest, selection: Selection, conflict: Conflict, form: ResolveForm
) -> HttpResponse:
    """Do what the pressed button asks, and go to what is left of the case, or else to the next one."""
    case = [member.pk for member in queue.case_of(conflict)]  # Read first, since the decision regroups it.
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
    rest = Conflict.objects.filter(pk__in=case).open().order_by(*QUEUE_ORDER).first() if len(case) > 1 else None
    return _go_to(request, selection, rest) if rest else _advance(request, selection, after=conflict)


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
    context = page_context(request, conflict, None) | {"selection": selection, "frame": "main_only.html"}
    headers = {"HX-Push-Url": url, "HX-Retarget": "#main", "HX-Reswap": "innerHTML show:window:top"}
    return HttpResponse(render_to_string("conflicts/review.html", context, request), headers=headers)


def _still_open(request: PageRequest) -> Conflict | None:
    """The first of a refused page's conflicts that still needs review."""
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
