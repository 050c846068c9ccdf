from urllib.parse import parse_qsl, urlencode

from django.core.exceptions import ImproperlyConfigured


def with_certificate_check(url: str) -> str:
    """Spell out a `rediss://` URL's check, in words that both clients know. Left alone, Celery's checks nothing."""
    if not url.lower().startswith("rediss://"):
        return url
    address, _, query = url.partition("?")
    options = dict(parse_qsl(query))
    # Celery's documentation writes CERT_REQUIRED, which redis-py refuses.
    requirement = options.get("ssl_cert_reqs", "required").lower().removeprefix("cert_")
    if requirement not in ("required", "optional", "none"):
        raise ImproperlyConfigured("In REDIS_URL, ssl_cert_reqs must be required, optional or none.")
    return f"{address}?{urlencode(options | {'ssl_cert_reqs': requirement})}"
