from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from accounts.sessions import PageRequest, follows_link_to
from common.paging import PAGE_SIZE, requested_page
from common.toasts import announce
from conflicts.models import Conflict
from conflicts.services import erasure, lifecycle
from conflicts.services.detection.results import Outcome
from conflicts.services.detection.writing import write_memory
from conflicts.services.disputes import disputed_ids, held_against
from conflicts.services.review.log import entries_for
from conflicts.views.shortcuts import named_by
from memories.filters import MemoryFilter
from memories.forms import CorrectionForm, MemoryForm, SearchForm
from memories.models import Memory
from memories.period import Period
from memories.services.history import history_of
from memories.services.past import listed_at
from memories.services.search import search
from memories.timeline import timeline_of

MAX_CONFLICTS = 20
MAX_DECISIONS = 50


@require_safe
def memory_list(request: PageRequest) -> HttpResponse:
    form = SearchForm(request.GET)
    asked = form.cleaned_data if form.is_valid() else {}
    named = named_by(asked.get("q", ""), request.actor)
    if named and not named.is_also_a_word:
        return redirect(named.target)
    as_of, valid_at = asked.get("as_of"), asked.get("valid_at")
    memories = Memory.objects.visible_to(request.actor)
    memories = listed_at(memories, as_of=as_of, valid_at=valid_at, status=request.GET.get("status", ""))
    filters = MemoryFilter(request.GET.dict() | {"as_of": as_of}, memories)
    found = (
        [hit.memory for hit in search(asked["q"], filters.qs, PAGE_SIZE, actor=request.actor)]
        if asked.get("q")
        else None
    )
    page = requested_page(request, filters.qs.order_by("-created_at") if found is None else found)
    context = {"form": form, "filter": filters, "page": page, "disputed": disputed_ids(list(page), actor=request.actor)}
    return render(request, "memories/list.html", context | {"as_of": as_of, "valid_at": valid_at, "named": named})


@require_safe
@follows_link_to(Memory)
def memory_detail(request: PageRequest, pk: UUID) -> HttpResponse:
    memory = lifecycle.get_memory(request.actor, pk)
    conflicts = Conflict.objects.involving([memory]).with_sides().order_by("-number")[:MAX_CONFLICTS]
    history = history_of(memory, actor=request.actor)
    latest = list(history.decisions.with_samples(first=memory).reverse()[: MAX_DECISIONS + 1])
    context = {
        "memory": memory,
        "history": history,
        "timeline": timeline_of(history),
        "entries": entries_for(latest[:MAX_DECISIONS][::-1], actor=request.actor),
        "waiting": held_against([memory]) if memory.is_active else [],
        "has_earlier_decisions": len(latest) > MAX_DECISIONS,
        "conflicts": conflicts,
    }
    return render(request, "memories/detail.html", context)


@require_http_methods(["GET", "POST"])
def add_memory(request: PageRequest) -> HttpResponse:
    request.actor.require_writer("write memories")
    form = MemoryForm(request.POST or None, initial={"agent": "dashboard"})
    if form.is_valid():
        with form.catching_refusals():
            fields, period = form.fields_and_period(Period())
            result = write_memory(actor=request.actor, source="user", confidence=1.0, **fields, **vars(period))
            if result.outcome == Outcome.BLOCKED:
                messages.info(request, f"It contradicts another memory, so the policy left it {result.memory.status}.")
            else:
                text = (
                    "This text was already stored, and now counts as said again." if result.is_duplicate else "Stored."
                )
                announce(request, result.decision, text)
            return redirect(result.memory)
    return render(request, "memories/write.html", {"form": form})


@require_http_methods(["GET", "POST"])
def correct_memory(request: PageRequest, pk: UUID) -> HttpResponse:
    old = lifecycle.get_memory(request.actor, pk)
    request.actor.require_reviewer("correct memories")
    form = CorrectionForm(request.POST or None, initial={"content": old.content, "type": old.type, **vars(old.period)})
    if form.is_valid():
        with form.catching_refusals():
            fields, period = form.fields_and_period(old.period)
            new, decision = lifecycle.correct_memory(actor=request.actor, memory_id=pk, period=period, **fields)
            announce(request, decision, "Corrected.")
            return redirect(new)
    context = {"form": form, "memory": old, "waiting": held_against([old])}
    return render(request, "memories/write.html", context)


@require_POST
def delete_memory(request: PageRequest, pk: UUID) -> HttpResponse:
    announce(request, lifecycle.delete_memory(actor=request.actor, memory_id=pk), "Removed from recall.")
    return redirect("memory", pk)


@require_POST
def restore_memory(request: PageRequest, pk: UUID) -> HttpResponse:
    announce(request, lifecycle.restore_memory(actor=request.actor, memory_id=pk), "Restored.")
    return redirect("memory", pk)


@require_POST
def erase_memory(request: PageRequest, pk: UUID) -> HttpResponse:
    erasure.erase_memory(actor=request.actor, memory_id=pk)
    messages.success(request, "The text is erased.")
    return redirect("memory", pk)
