from collections.abc import Iterable

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

JSON_LINES = "application/x-ndjson"


def download(filename: str, content_type: str, pieces: Iterable[str]) -> StreamingHttpResponse:
    """A file that is sent as it is made."""
    disposition = content_disposition_header(as_attachment=True, filename=filename) or ""
    return StreamingHttpResponse(pieces, content_type=content_type, headers={"Content-Disposition": disposition})
