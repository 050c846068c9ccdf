from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from accounts.sessions import PageRequest, follows_link_to
from common.paging import PAGE_SIZE, requested_page
from common.toasts import announce
from conflicts.models import Conflict
from conflicts.services import lifecycle
from conflicts.services.detection.results import Outcome
from conflicts.services.detection.writing import write_memory
from conflicts.services.disputes import disputed_ids
from memories.filters import MemoryFilter
from memories.forms import CorrectionForm, MemoryForm, SearchForm
from memories.models import Memory, Provenance
from memories.services.history import history_of
from memories.services.recall import active_at, search

MAX_CONFLICTS = 20


@require_safe
def memory_list(request: PageRequest) -> HttpResponse:
    form = SearchForm(request.GET)
    asked = form.cleaned_data if form.is_valid() else {}
    memories = Memory.objects.visible_to(request.actor)
    if asked.get("as_of"):
        memories = active_at(memories, asked["as_of"])
    filters = MemoryFilter(request.GET, memories)
    found = [hit.memory for hit in search(asked["q"], filters.qs, PAGE_SIZE)] if asked.get("q") else None
    page = requested_page(request, filters.qs.order_by("-created_at") if found is None else found)
    context = {"form": form, "filter": filters, "page": page, "disputed": disputed_ids(list(page), actor=request.actor)}
    return render(request, "memories/list.html", context | {"as_of": asked.get("as_of")})


@require_safe
@follows_link_to(Memory)
def memory_detail(request: PageRequest, pk: UUID) -> HttpResponse:
    memory = lifecycle.get_memory(request.actor, pk)
    conflicts = Conflict.objects.involving([memory]).with_sides().order_by("-number")[:MAX_CONFLICTS]
    context = {"memory": memory, "history": history_of(memory, actor=request.actor), "conflicts": conflicts}
    return render(request, "memories/detail.html", context)


@require_http_methods(["GET", "POST"])
def add_memory(request: PageRequest) -> HttpResponse:
    return _write_page(request, MemoryForm(request.POST or None, initial={"agent": "dashboard"}))


@require_http_methods(["GET", "POST"])
def correct_memory(request: PageRequest, pk: UUID) -> HttpResponse:
    old = lifecycle.get_memory(request.actor, pk)
    form = CorrectionForm(request.POST or None, initial={"content": old.content, "type": old.type})
    inherited = {name: getattr(old, name) for name in ("agent", "workflow", "role", "scope", "tags", "expires_at")}
    return _write_page(request, form, supersedes=old.pk, provenance=Provenance.CORRECTED, **inherited)


def _write_page(request: PageRequest, form: CorrectionForm, **fields: Any) -> HttpResponse:
    request.actor.require_writer("write memories")
    if form.is_valid():
        with form.catching_refusals():
            result = write_memory(actor=request.actor, source="user", confidence=1.0, **fields, **form.cleaned_data)
            if result.outcome == Outcome.STORED:
                announce(request, result.decision, "Stored.")
            elif result.is_duplicate:
                messages.info(request, "This text was already stored.")
            else:
                messages.info(request, f"It contradicts another memory, so the policy left it {result.memory.status}.")
            return redirect(result.memory)
    return render(request, "memories/write.html", {"form": form, "supersedes": fields.get("supersedes")})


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
    lifecycle.erase_memory(actor=request.actor, memory_id=pk)
    messages.success(request, "The text is erased.")
    return redirect("memory", pk)
