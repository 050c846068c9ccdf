"""Where a request came from, when proxies stand between."""

import re
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.http import HttpRequest

# Some load balancers add the port: 192.0.2.1:4711 or [2001:db8::1]:4711.
WITH_PORT = re.compile(r"\[(.+)\](?::\d+)?|([\d.]+):\d+")


def parse_proxies(names: Iterable[str]) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(name, strict=False) for name in map(str.strip, names) if name != "none"]
    except ValueError:
        raise ImproperlyConfigured(
            "TIEBREAK_TRUSTED_PROXIES must be none, or list addresses and networks, such as 10.0.0.0/8."
        ) from None


def client_address(request: HttpRequest) -> str:
    """The nearest hop that is no trusted proxy. For IPv6 it is the /64, as one client may use all of that."""
    client = _parse(request.META.get("REMOTE_ADDR", ""))
    if not client:
        return ""
    # Each proxy appends its caller, so whatever stands further left is the client's own claim.
    for entry in reversed(request.headers.get("X-Forwarded-For", "").split(",")):
        if not any(client in network for network in settings.TRUSTED_PROXIES) or not (caller := _parse(entry.strip())):
            break
        client = caller
    return str(client if client.version == 4 else IPv6Network((int(client), 64), strict=False))


def _parse(text: str) -> IPv4Address | IPv6Address | None:
    if found := WITH_PORT.fullmatch(text):
        text = found[1] or found[2]
    try:
        address = ip_address(text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
