from collections.abc import Iterator

from django.http import StreamingHttpResponse

JSON_LINES = "application/x-ndjson"


def pairs_download(lines: Iterator[str]) -> StreamingHttpResponse:
    headers = {"Content-Disposition": 'attachment; filename="reviewed-pairs.jsonl"'}
    return StreamingHttpResponse(lines, content_type=f"{JSON_LINES}; charset=utf-8", headers=headers)
