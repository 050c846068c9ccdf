"""Reads the settings that take more than a cast, and stops a start with ones that cannot work."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

ON = ("on", "true", "yes", "1")
OFF = ("off", "false", "no", "0")
PREFIX = "TIEBREAK_"
READ_BY_COMMANDS = {f"{PREFIX}{name}" for name in ("HOME", "URL", "API_KEY", "ORG", "AGENT", "WORKFLOW")}


class Environment(environ.Env):
    """Takes values as they are written, and notes which names are asked for."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        super().__init__()
        # Unescaped, a secret that begins with $ would be read as another variable's name.
        self.ENVIRON, self.escape_proxy = {name: value.replace("$", r"\$") for name, value in variables.items()}, True
        self._known = set(READ_BY_COMMANDS)

    def get_value(self, var: str, *arguments: Any, **options: Any) -> Any:
        self._known.add(var)
        return super().get_value(var, *arguments, **options)

    def misspelt(self) -> dict[str, str]:
        """The names that nothing reads, each with the setting that it resembles. Others may be a platform's own."""
        known = {name.removeprefix(PREFIX): name for name in self._known}
        return {
            name: known[close]
            for name in self.ENVIRON.keys() - self._known
            if name.startswith(PREFIX)
            for close in get_close_matches(name.removeprefix(PREFIX), known, n=1, cutoff=0.7)
        }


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
