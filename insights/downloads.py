from django.http import StreamingHttpResponse

from accounts.actors import Actor
from common.downloads import JSON_LINES, download
from insights.services.scorecard import reviewed_pairs


def pairs_download(actor: Actor) -> StreamingHttpResponse:
    return download("reviewed-pairs.jsonl", f"{JSON_LINES}; charset=utf-8", reviewed_pairs(actor))
