import pytest
from django.core.exceptions import ImproperlyConfigured
from django.http.request import validate_host

from tests.support.environment import settings_from


@pytest.mark.parametrize("secret", ["$HOME", r"a\$b$", "$"])
def test_a_secret_is_taken_as_it_is(secret):
    assert settings_from(TIEBREAK_OIDC_CLIENT_SECRET=secret)["OIDC_CLIENT_SECRET"] == secret


def test_hosts_are_read_as_people_write_them():
    settings = settings_from(TIEBREAK_PUBLIC_URL="https://[2001:db8::1]", TIEBREAK_ALLOWED_HOSTS="a.test, b.test")
    hosts = ["[2001:db8::1]", "b.test", "c.test"]
    assert [validate_host(host, settings["ALLOWED_HOSTS"]) for host in hosts] == [True, True, False]


def test_a_misspelt_name_is_noticed():
    given = ["PASSWORD", "OIDC_SECRET", "DATABASE_URL", "ORG", "LOG_LEVEL", "SERVICE_PORT"]
    assert settings_from(**{f"TIEBREAK_{name}": "info" for name in given})["MISSPELT_VARIABLES"] == {
        "TIEBREAK_PASSWORD": "TIEBREAK_PASSWORDS",
        "TIEBREAK_OIDC_SECRET": "TIEBREAK_OIDC_CLIENT_SECRET",
        "TIEBREAK_DATABASE_URL": "DATABASE_URL",
    }


def test_no_web_worker_is_refused():
    with pytest.raises(ImproperlyConfigured, match="TIEBREAK_WEB_WORKERS"):
        settings_from(TIEBREAK_WEB_WORKERS="0")
