import logging
import re
import time
from collections.abc import Callable
from contextlib import suppress
from http import HTTPMethod
from uuid import uuid4

from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin
from prometheus_client import Histogram

from common.errors import Refusal, Unavailable
from common.logs import request_id
from common.views import error_response

logger = logging.getLogger(__name__)

Handler = Callable[[HttpRequest], HttpResponse]

RETRY_AFTER_SECONDS = "2"
MAX_DRAINED_BYTES = 64 * 2**20
REQUEST_ID = re.compile(r"[A-Za-z0-9._-]{1,64}")
REQUEST_SECONDS = Histogram("tiebreak_request_seconds", "Time to answer a request.", ["method", "route", "status"])


def observe_requests(get_response: Handler) -> Handler:
    """Gives each request an id, for its log lines and its reply, and times it."""

    def observe(request: HttpRequest) -> HttpResponse:
        offered = request.headers.get("X-Request-ID", "")
        request_id.set(offered if REQUEST_ID.fullmatch(offered) else uuid4().hex[:16])
        started = time.perf_counter()
        response = get_response(request)
        seconds = time.perf_counter() - started
        # The route, not the address: that may hold a search, a name or a one-time link.
        route = f"/{request.resolver_match.route}" if request.resolver_match else "other"
        method = request.method if request.method in HTTPMethod.__members__ else "other"
        REQUEST_SECONDS.labels(method, route, response.status_code).observe(seconds)
        logger.info("%s %s %d %.0f ms", method, route, response.status_code, seconds * 1000)
        response["X-Request-ID"] = request_id.get()
        return response

    return observe


def drain_refused_bodies(get_response: Handler) -> Handler:
    """Reads the rest of a refused request's body.

    Otherwise gunicorn drops the connection after promising to keep it, and the client's next call fails.
    """

    def drain(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        length = request.headers.get("Content-Length", "")
        if response.status_code >= 400 and length.isdecimal() and 0 < int(length) <= MAX_DRAINED_BYTES:
            with suppress(OSError):
                while request.read(2**20):
                    pass
        return response

    return drain


class RefusalMiddleware(MiddlewareMixin):
    """Turns a service's refusal, or a lost database, into an error reply, so that pages need not catch them."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        # PostgreSQL cannot even compare text with a NUL in it.
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return error_response(request, 400, "The address contains a NUL character.")
        return None

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        """Every 503, in whichever format, says when to try again."""
        if response.status_code == Unavailable.status:
            response.setdefault("Retry-After", RETRY_AFTER_SECONDS)
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, Refusal):
            return error_response(request, error.status, error.message)
        if isinstance(error, OperationalError):
            logger.error("The database is unreachable: %s", type(error).__name__)
            return error_response(request, 503, "The database is unreachable. Try again in a moment.")
        return None
