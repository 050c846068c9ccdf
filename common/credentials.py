"""The `user:password@` part of a stored URL, which is never shown."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from common.errors import Invalid

# It stands for the user name too, since that is where many services want their token.
MASK = "***"
PARTS = re.compile(r"(?P<scheme>[^/]*//)(?P<credentials>[^/?#]+)@(?P<server>[^/?#]*)(?P<rest>.*)")


def mask_credentials(url: str) -> str:
    parts = PARTS.fullmatch(url)
    return _with(parts, MASK) if parts else url


def restore_credentials(field: str, url: str, *, present: str = "", others: Iterable[str], max_length: int) -> str:
    """Put back what a mask stands for: the credentials of the `present` URL, or of the one that `url` is a copy of."""
    parts = PARTS.fullmatch(url)
    if not parts or MASK not in unquote(parts["credentials"]).split(":"):
        return url
    if unquote(parts["credentials"]) == MASK:
        stored = PARTS.fullmatch(present)
        # Only for the same server, or anyone who may edit the URL could have them sent to a server of their own.
        if stored and stored.group("scheme", "server") == parts.group("scheme", "server"):
            if len(restored := _with(parts, stored["credentials"])) > max_length:
                raise Invalid.field(field, f"With its credentials, it is longer than {max_length:,} characters.")
            return restored
        originals = {other for other in others if mask_credentials(other) == _with(parts, MASK)}
        if len(originals) == 1:
            return originals.pop()
    raise Invalid.field(field, f"Put user:password in place of {MASK}. Stored ones are kept only for the same server.")


def _with(parts: re.Match[str], credentials: str) -> str:
    return f"{parts['scheme']}{credentials}@{parts['server']}{parts['rest']}"
