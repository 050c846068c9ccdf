"""Error replies: JSON for programs and a page for people."""

from http import HTTPStatus

from django.conf import settings
from django.core.exceptions import DisallowedHost, RequestDataTooBig, TooManyFilesSent
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from common.errors import TooLarge

PROBES = ("/healthz", "/readyz", "/metrics")
FOR_PROGRAMS = ("/api/", "/v1/", "/mcp", *PROBES)


def error_response(request: HttpRequest, status: int, message: str) -> HttpResponse:
    if request.path.startswith("/api/v2/"):  # Memanto's wire format has its own name for it.
        return JsonResponse({"detail": message}, status=status)
    # The dashboard's script shows a form's error over the page, which keeps what was typed.
    is_dashboard_form = request.headers.get("HX-Request") and request.method == "POST"
    if request.path.startswith(FOR_PROGRAMS) or is_dashboard_form:
        return JsonResponse({"error": message}, status=status)
    context = {"title": HTTPStatus(status).phrase.capitalize(), "message": message}
    # Rendered without the request, so that it needs no database.
    return HttpResponse(render_to_string("error.html", context), status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, RequestDataTooBig):
        return error_response(request, 413, TooLarge.body(settings.DATA_UPLOAD_MAX_MEMORY_SIZE).message)
    if isinstance(exception, TooManyFilesSent):
        return error_response(request, 413, f"Send at most {settings.DATA_UPLOAD_MAX_NUMBER_FILES} files at a time.")
    if isinstance(exception, DisallowedHost):
        return error_response(request, 400, "This host name is not in TIEBREAK_PUBLIC_URL or TIEBREAK_ALLOWED_HOSTS.")
    return error_response(request, 400, "The request could not be read.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    hint = " Addresses have no trailing slash." if request.path.endswith("/") else ""
    return error_response(request, 404, f"There is nothing at this address.{hint}")


def server_error(request: HttpRequest) -> HttpResponse:
    return error_response(request, 500, "Something went wrong on the server. Its log has the details.")


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    message = (
        "This page is out of date, so nothing was changed: in another tab, you signed in again or went to another "
        "organisation. Reload it, and check which organisation it names before you try again."
    )
    return error_response(request, 403, message)
