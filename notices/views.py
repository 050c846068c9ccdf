from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from accounts.sessions import PageRequest, follows_link_to
from common.forms import Form, IdsField
from common.paging import requested_page
from conflicts.services.lifecycle import get_memory
from memories.models import Memory
from memories.services.readings import readers_of
from notices.filters import NoticeFilter
from notices.services import inbox
from notices.services.contents import contents_of
from notices.services.retention import RETENTION


class AcknowledgeForm(Form):
    ids = IdsField(error_messages={"required": "Name at least one notice."})


@require_safe
def notice_list(request: PageRequest) -> HttpResponse:
    filters = NoticeFilter(request.GET, inbox.list_notices(request.actor))
    page = requested_page(request, filters.qs)
    context = {
        "filter": filters,
        "is_filtered": any(request.GET.get(name) for name in filters.filters if name != "status"),
        "page": page,
        "contents": contents_of(list(page)),
        "waiting": [notice for notice in page if notice.is_waiting],
    }
    return render(request, "notices/list.html", context)


@require_POST
def acknowledge(request: PageRequest) -> HttpResponse:
    count = inbox.acknowledge(actor=request.actor, **AcknowledgeForm(request.POST).valid_data())
    messages.success(request, f"Acknowledged {count} notice{pluralize(count)}.")
    return redirect(reverse("notices", query=request.GET))


@require_safe
@follows_link_to(Memory)
def reader_list(request: PageRequest, pk: UUID) -> HttpResponse:
    memory = get_memory(request.actor, pk)
    page = requested_page(request, readers_of(memory, actor=request.actor))
    return render(request, "notices/reader_list.html", {"memory": memory, "page": page, "retention": RETENTION})
