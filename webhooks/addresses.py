"""Which addresses a webhook may reach. An admin picks the URL, but the server's own network is the operator's."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

GLOBAL_UNICAST = ip_network("2000::/3")
NAT64 = ip_network("64:ff9b::/96")
# Older releases of Python count most of this special-purpose block as global.
IETF_PROTOCOLS = ip_network("192.0.0.0/24")


def is_allowed(address: str, allowed_networks: Iterable[str]) -> bool:
    """Whether it is public or in one of the networks. Raises ValueError if one of those is malformed."""
    ip = _unwrapped(ip_address(address))
    return _is_public(ip) or any(ip in ip_network(network.strip(), strict=False) for network in allowed_networks)


def _unwrapped(ip: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """The IPv4 address that an IPv6 one stands for, if any."""
    if isinstance(ip, IPv4Address):
        return ip
    if ip in NAT64:
        return IPv4Address(ip.packed[-4:])
    return ip.ipv4_mapped or ip.sixtofour or ip


def _is_public(ip: IPv4Address | IPv6Address) -> bool:
    if isinstance(ip, IPv6Address):
        return ip.is_global and ip in GLOBAL_UNICAST
    return ip.is_global and not ip.is_multicast and ip not in IETF_PROTOCOLS
