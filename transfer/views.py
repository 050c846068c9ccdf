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
from transfer.services import imports, previews


@require_http_methods(["GET", "POST"])
def transfer(request: PageRequest) -> HttpResponse:
    page = requested_page(request, imports.with_reversals(imports.list_imports(request.actor)))
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        options = dict(form.cleaned_data)
        uploads = [imports.Upload(file, file.size, file.name) for file in options.pop("file")]
        with form.catching_refusals():
            return redirect(imports.import_files(actor=request.actor, uploads=uploads, **options))
    return render(request, "transfer/transfer.html", {"form": form, "page": page})


@require_GET
@follows_link_to(Import)
def import_detail(request: PageRequest, pk: UUID) -> HttpResponse:
    jobs = imports.with_files(imports.with_reversals(imports.list_imports(request.actor)))
    job = find(jobs.select_related("scan"), pk)
    page = requested_page(request, job.problems.order_by("row"))
    rows = previews.first_rows(job) if job.preview else []
    return render(request, "transfer/import.html", {"job": job, "files": job.files.all(), "page": page, "rows": rows})


@require_POST
def confirm_import(request: PageRequest, pk: UUID) -> HttpResponse:
    return redirect(previews.confirm_import(actor=request.actor, import_id=pk))


@require_POST
def cancel_import(request: PageRequest, pk: UUID) -> HttpResponse:
    return redirect(imports.cancel_import(actor=request.actor, import_id=pk))


@require_GET
def export_all(request: PageRequest) -> StreamingHttpResponse:
    return archive_download(request.actor)
