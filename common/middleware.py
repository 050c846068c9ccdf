import logging

from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from common.errors import Refusal
from common.views import error_response

logger = logging.getLogger(__name__)


class RefusalMiddleware(MiddlewareMixin):
    """Lets a page's view call a service without catching what it has no better answer for."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        # PostgreSQL cannot even compare text with a NUL in it.
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return error_response(request, 400, "The address contains a NUL character.")
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, Refusal):
            return error_response(request, error.status, error.message)
        if isinstance(error, OperationalError):
            logger.error("The database is unreachable: %s", type(error).__name__)
            return error_response(request, 503, "The database is unreachable. Try again in a moment.")
        return None
