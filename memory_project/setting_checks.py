"""Reads the settings that take more than a cast, and stops a start with ones that cannot work."""

from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

ON = ("on", "true", "yes", "1")
OFF = ("off", "false", "no", "0")


def switch(env: environ.Env, name: str, *, default: bool) -> bool:
    """Unlike `env.bool`, this does not read a misspelt word as off."""
    word = env.str(name, "on" if default else "off").strip().lower()
    if word not in ON + OFF:
        raise ImproperlyConfigured(f"{name} must be on or off.")
    return word in ON


def host_of(url: str) -> str:
    """As a Host header spells it."""
    host = urlsplit(url).hostname or ""
    return f"[{host}]" if ":" in host else host


def check_sign_on(*, issuer: str, client_id: str, passwords: bool) -> None:
    if bool(issuer) != bool(client_id):
        raise ImproperlyConfigured("Single sign-on needs both TIEBREAK_OIDC_ISSUER and TIEBREAK_OIDC_CLIENT_ID.")
    if not (passwords or issuer):
        raise ImproperlyConfigured(
            "With TIEBREAK_PASSWORDS=off, nobody can sign in unless TIEBREAK_OIDC_ISSUER is set."
        )
    if issuer:
        from authlib.common.security import is_secure_transport  # Slow to import, and every command loads settings.

        if not is_secure_transport(issuer):
            raise ImproperlyConfigured("TIEBREAK_OIDC_ISSUER must be an https:// address, or http:// on loopback.")
        if "/.well-known/" in issuer:
            raise ImproperlyConfigured("Give TIEBREAK_OIDC_ISSUER without /.well-known/ and what follows it.")
