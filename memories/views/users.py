"""The end users whom memories are about. An id may hold any character, so it travels in the query string."""

from django.contrib import messages
from django.db.models import Count, Max, Q
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST, require_safe

from accounts.sessions import PageRequest
from common.errors import NotFound
from common.paging import requested_page
from conflicts import documents
from conflicts.models import Conflict, ConflictStatus
from conflicts.services import erasure
from conflicts.services.disputes import disputed_ids
from memories.forms import UserForm, UserSearchForm
from memories.models import Memory

MAX_CONFLICTS = 20


@require_safe
def user_list(request: PageRequest) -> HttpResponse:
    form = UserSearchForm(request.GET)
    memories = Memory.objects.visible_to(request.actor).exclude(user_id="")
    if form.is_valid() and form.cleaned_data["q"]:
        memories = memories.filter(user_id__icontains=form.cleaned_data["q"])
    users = memories.values("user_id").annotate(memories=Count("pk"), last=Max("created_at"))
    page = requested_page(request, users.order_by("-last", "user_id"))
    return render(request, "users/list.html", {"form": form, "page": page})


@require_safe
def user_detail(request: PageRequest) -> HttpResponse:
    user_id = UserForm(request.GET).valid_data()["user_id"]
    memories = Memory.objects.visible_to(request.actor).filter(user_id=user_id)
    page = requested_page(request, memories.order_by("-created_at"))
    if not page.paginator.count:
        raise NotFound("No memory has this user_id. The user may have been erased.")
    conflicts = Conflict.objects.visible_to(request.actor).filter(new__user_id=user_id)
    context = {
        "user_id": user_id,
        "page": page,
        "current": memories.current().count(),
        "disputed": disputed_ids(list(page), actor=request.actor),
        "conflicts": conflicts.alias(waits=Q(status=ConflictStatus.OPEN)).order_by("-waits", "-number")[:MAX_CONFLICTS],
        "conflict_count": conflicts.count(),
    }
    return render(request, "users/detail.html", context)


@require_safe
def export_user(request: PageRequest) -> HttpResponseBase:
    return documents.user_file(request.actor, **UserForm(request.GET).valid_data())


@require_POST
def erase_user(request: PageRequest) -> HttpResponse:
    decision = erasure.erase_user(actor=request.actor, **UserForm(request.POST).valid_data())
    count = decision.changes.count() if decision else 0
    # A message is stored in the session, so it must not name them.
    messages.success(request, f"The user is erased, with {count:,} memor{pluralize(count, 'y,ies')}.")
    return redirect("users")
