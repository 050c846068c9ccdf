"""The time zone in which a page shows and reads times.

Django's own current zone stays UTC, because days, exports and the API are counted in it on every route.
"""

from contextvars import ContextVar
from datetime import datetime
from functools import cache
from urllib.parse import unquote
from zoneinfo import ZoneInfo, available_timezones

from django.http import HttpRequest, HttpResponse

from common.middleware import Handler

# static/js/zone.js sets it.
COOKIE = "time_zone"
UTC = ZoneInfo("UTC")

viewer_zone: ContextVar[ZoneInfo] = ContextVar("viewer_zone", default=UTC)


@cache
def time_zones() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def use_viewer_zone(get_response: Handler) -> Handler:
    def respond(request: HttpRequest) -> HttpResponse:
        name = unquote(request.COOKIES.get(COOKIE, ""))
        before = viewer_zone.set(ZoneInfo(name) if name in time_zones() else UTC)
        try:
            return get_response(request)
        finally:
            viewer_zone.reset(before)

    return respond


def in_viewer_zone(moment: datetime) -> datetime:
    return moment.astimezone(viewer_zone.get())


def spelled_out(moment: datetime) -> str:
    return f"{moment.day} {moment:%b %Y, %H:%M %Z}"
