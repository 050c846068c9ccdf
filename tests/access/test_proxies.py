"""Whose address a wrong password counts against."""

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.test import Client

from accounts.models import FailedSignIn
from accounts.services.passwords import FAILURES_PER_ADDRESS
from tests.support.environment import settings_from
from tests.support.team import PASSWORD


def sign_in(email, password, forwarded, peer="127.0.0.1"):
    form = {"email": email, "password": password}
    return Client().post("/sign-in", form, REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR=forwarded)


def test_behind_a_proxy_on_loopback_a_guesser_locks_out_only_himself(team):
    email = team.member("viewer").user.email
    for number in range(FAILURES_PER_ADDRESS):
        assert "password is wrong" in sign_in(email, "guess", f"192.0.2.{number}, 203.0.113.9").text

    assert "Too many wrong passwords" in sign_in(email, PASSWORD, "203.0.113.9").text
    welcome = sign_in(email, PASSWORD, "198.51.100.1")
    assert (welcome.status_code, "sessionid" in welcome.cookies) == (302, True)


@pytest.mark.parametrize(
    ("trusted", "peer", "forwarded", "counted"),
    [
        ("", "198.51.100.1", "203.0.113.9", "198.51.100.1"),
        ("", "10.0.0.2", "203.0.113.9", "10.0.0.2"),
        ("", "::1", "203.0.113.9", "203.0.113.9"),
        ("", "::ffff:127.0.0.1", "203.0.113.9:4711", "203.0.113.9"),
        ("", "127.0.0.1", "", "127.0.0.1"),
        ("", "127.0.0.1", "203.0.113.9, unknown", "127.0.0.1"),
        ("", "127.0.0.1", "[2001:db8::7]:4711", "2001:db8::/64"),
        ("", "2001:db8::8", "", "2001:db8::/64"),
        ("", "", "203.0.113.9", ""),
        ("none", "127.0.0.1", "203.0.113.9", "127.0.0.1"),
        ("10.0.0.0/8, 192.0.2.1", "10.0.0.2", "198.51.100.1, 203.0.113.9, 192.0.2.1", "203.0.113.9"),
        ("10.0.0.0/8", "127.0.0.1", "203.0.113.9", "127.0.0.1"),
    ],
)
def test_only_a_trusted_proxy_names_the_client(db, judge, settings, trusted, peer, forwarded, counted):
    settings.TRUSTED_PROXIES = settings_from(TIEBREAK_TRUSTED_PROXIES=trusted)["TRUSTED_PROXIES"]
    assert sign_in("ada@acme.example", "guess", forwarded, peer).status_code == 200
    assert FailedSignIn.objects.get().address == counted


def test_every_form_that_checks_a_password_counts_the_client(team, outsiders):
    client, email = team.client("viewer"), team.member("viewer").user.email
    link = outsiders.client("admin").post("/members", {"email": email, "role": "viewer"}).context["link"]

    for path in ("/account", link):
        form = {"present": "guess", "password": "another wrong guess"}
        assert "password is wrong" in client.post(path, form, HTTP_X_FORWARDED_FOR="203.0.113.9").text
    assert [attempt.address for attempt in FailedSignIn.objects.all()] == ["203.0.113.9"] * 2


def test_a_malformed_list_of_proxies_stops_the_start():
    with pytest.raises(ImproperlyConfigured, match="TIEBREAK_TRUSTED_PROXIES"):
        settings_from(TIEBREAK_TRUSTED_PROXIES="nginx")
