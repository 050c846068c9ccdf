"""The address filter as a pure function: nothing here opens a connection."""

import pytest

from webhooks.addresses import is_allowed

PRIVATE = """
    127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.0.1 100.64.0.1 192.0.0.8 198.18.0.1 224.0.0.1 240.0.0.1
    255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fec0::1 fd00::1 ff0e::1 2001:db8::1 2001::1
    ::ffff:127.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1::1
"""


@pytest.mark.parametrize("address", PRIVATE.split())
def test_an_address_that_is_not_public_is_refused(address):
    assert not is_allowed(address, [])


@pytest.mark.parametrize(
    "address", ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34", "64:ff9b::5db8:d822"]
)
def test_a_public_address_is_allowed(address):
    assert is_allowed(address, [])


def test_the_operator_allows_private_networks_one_by_one():
    networks = ["10.0.0.0/8", " 192.168.1.7", "fd00::/8"]
    assert all(is_allowed(address, networks) for address in ["10.9.9.9", "::ffff:10.9.9.9", "192.168.1.7", "fd00::2"])
    assert not any(is_allowed(address, networks) for address in ["192.168.1.8", "127.0.0.1", "::1"])
