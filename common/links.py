from urllib.parse import urlsplit

from django.conf import settings
from django.urls import reverse

from common.errors import Invalid


def public_url(name: str, *args: object) -> str:
    """A link to hand out. It is built from the configured address, never from a request's Host header."""
    return settings.PUBLIC_URL + reverse(name, args=args)


def url_with(route: str, **query: str) -> str:
    """A route's path with this query, less what is empty."""
    return reverse(route, query={name: value for name, value in query.items() if value})


def require_http_url(field: str, url: str) -> None:
    """Refuse all but a full HTTP address. Unlike URLValidator, allow a bare host name, as on a private network."""
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not url.isprintable() or " " in url:
        raise Invalid.field(field, "Give a full address that starts with https:// or http://.")
