from uuid import UUID

from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from accounts.sessions import PageRequest, follows_link_to
from common.lookups import find
from common.paging import requested_page
from transfer.archive.exporting import archive_download
from transfer.forms import UploadForm
from transfer.models import Import
from transfer.services import imports


@require_http_methods(["GET", "POST"])
def transfer(request: PageRequest) -> HttpResponse:
    page = requested_page(request, imports.with_reversals(imports.list_imports(request.actor)))
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        file = form.cleaned_data["file"]
        with form.catching_refusals():
            job = imports.start_import(actor=request.actor, size=file.size, filename=file.name, **form.cleaned_data)
            return redirect(job)
    return render(request, "transfer/transfer.html", {"form": form, "page": page})


@require_GET
@follows_link_to(Import)
def import_detail(request: PageRequest, pk: UUID) -> HttpResponse:
    job = find(imports.with_reversals(imports.list_imports(request.actor)), pk)
    page = requested_page(request, job.problems.order_by("row"))
    return render(request, "transfer/import.html", {"job": job, "page": page})


@require_POST
def cancel_import(request: PageRequest, pk: UUID) -> HttpResponse:
    return redirect(imports.cancel_import(actor=request.actor, import_id=pk))


@require_GET
def export_all(request: PageRequest) -> StreamingHttpResponse:
    return archive_download(request.actor)
