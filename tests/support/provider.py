"""A real OpenID Connect provider, in a process of its own: see oidc/server.js."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import httpx2
import pytest

from memory_project.stack.programs import conda_prefix
from tests.support.environment import settings_from
from tests.support.stack import eventually, free_port, listens

FOLDER = Path(__file__).with_name("oidc")
SIGN_IN_SETTINGS = ["OIDC_ISSUER", "OIDC_CLIENT_ID", "OIDC_CLIENT_SECRET", "PASSWORDS", "AUTHENTICATION_BACKENDS"]


class Provider:
    def __init__(self, url):
        self.url = url
        self.http = httpx2.Client(base_url=url, trust_env=False)

    def variables_for(self, site):
        """Registers a Tiebreak at that address, and gives its settings."""
        client = self.http.post("/reg", json={"redirect_uris": [f"{site}/sign-on/callback"]}).json()
        return {
            "TIEBREAK_OIDC_ISSUER": self.url,
            "TIEBREAK_OIDC_CLIENT_ID": client["client_id"],
            "TIEBREAK_OIDC_CLIENT_SECRET": client["client_secret"],
        }

    def serve(self, settings, **variables):
        """Makes it the provider of the Tiebreak in this process."""
        configured = settings_from(**self.variables_for(settings.PUBLIC_URL) | variables)
        for name in SIGN_IN_SETTINGS:
            setattr(settings, name, configured[name])

    def add(self, subject, email, token=None, **claims):
        """The userinfo endpoint gives `claims`, but for those that are None. `token` is written into ID tokens."""
        claims = {"email": email, "email_verified": True} | claims
        given = {name: value for name, value in claims.items() if value is not None}
        self.http.put(f"/accounts/{subject}", json={"claims": given, "token": token}).raise_for_status()
        return subject

    def authorise(self, url, subject):
        """What a person does at the provider, in a new browser. Returns the callback's address."""
        self.http.cookies.clear()
        page = self.http.get(url, follow_redirects=True)
        return self.http.send(self.http.post(page.url, data={"sub": subject}).next_request).headers["Location"]


@contextmanager
def running_provider():
    programs = conda_prefix("nodejs-22", ["nodejs 22.*"]) / "bin"
    options = {"cwd": FOLDER, "env": os.environ | {"PATH": f"{programs}:{os.environ['PATH']}"}}
    if not (FOLDER / "node_modules").exists():
        install = ["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"]
        subprocess.run(install, check=True, **options)
    port = free_port()
    with subprocess.Popen(["node", "server.js", str(port)], **options) as process:
        try:
            eventually(lambda: listens(port))
            yield Provider(f"http://127.0.0.1:{port}")
        finally:
            process.terminate()


@pytest.fixture(scope="session")
def provider():
    with running_provider() as provider:
        yield provider


def query_of(url):
    return {name: value for name, (value,) in parse_qs(urlsplit(url).query).items()}
