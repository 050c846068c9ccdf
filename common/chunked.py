"""Django reads a body only as far as its Content-Length, so it takes one that is sent in chunks for empty."""

from collections.abc import Iterable
from io import BytesIO
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings
from django.core.handlers.wsgi import WSGIRequest

from common.views import error_response


def with_chunked_bodies(application: WSGIApplication) -> WSGIApplication:
    def measure_body(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if "chunked" not in environ.get("HTTP_TRANSFER_ENCODING", "").lower():
            return application(environ, start_response)
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        body = environ["wsgi.input"].read(limit + 1)  # The server has joined the chunks.
        if len(body) <= limit:
            return application(
                environ | {"wsgi.input": BytesIO(body), "CONTENT_LENGTH": str(len(body))}, start_response
            )
        message = f"A body sent in chunks holds at most {limit // 2**20} MB. Send a larger one with a Content-Length."
        refusal = error_response(WSGIRequest(environ), 413, message)
        start_response(f"413 {refusal.reason_phrase}", list(refusal.items()))
        return refusal

    return measure_body
