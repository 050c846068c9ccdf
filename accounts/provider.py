"""The exchange with the OpenID Connect provider. Authlib does the protocol; this names its failures for people."""

import logging
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from uuid import UUID

import requests
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import MismatchingIssuerError
from authlib.integrations.django_client import DjangoOAuth2App, OAuth
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from joserfc.errors import JoseError

from accounts.services.identities import Claims
from common import lanes
from common.db import release_connection
from common.errors import Forbidden, Unavailable
from common.links import public_url

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 10
EVERYONE = UUID(int=0)
# Microsoft Entra ID has its own name for it.
VERIFIED_CLAIMS = ("email_verified", "xms_edov")


def send_to_provider(request: HttpRequest, *, remember: dict[str, str], **parameters: str) -> HttpResponse:
    """`remember` stays in the session under this attempt's state, so that tabs do not mix theirs up."""
    client, callback = _client(), public_url("sign-on-callback")
    with _calling_provider():
        attempt = client.create_authorization_url(callback, **parameters)
    client.save_authorize_data(request, redirect_uri=callback, remembered=remember, **attempt)
    return HttpResponseRedirect(attempt["url"])


def remembered(request: HttpRequest) -> dict[str, str] | None:
    """None unless this browser began the attempt that the callback names, within the hour, and has not finished it."""
    attempt = _client().framework.get_state_data(request.session, request.GET.get("state"))
    return attempt and attempt["remembered"]


def fetch_claims(request: HttpRequest) -> Claims:
    """Trade the callback's code for an ID token, and check its signature, issuer, audience, expiry and nonce."""
    if error := request.GET.get("error"):
        reason = "did not let you in" if error == "access_denied" else f"answered with the error {error[:60]!r}"
        raise Forbidden(f"The identity provider {reason}.")
    client = _client()
    with _calling_provider():
        token = client.authorize_access_token(request)
        about = id_token = token.get("userinfo", {})
        if not id_token:
            raise Forbidden("The identity provider sent no ID token.")
        # A provider may keep the address, or the word that it is verified, out of the token.
        if not id_token.keys() & set(VERIFIED_CLAIMS) and client.server_metadata.get("userinfo_endpoint"):
            about = client.userinfo(token=token)
    if not about.keys() & set(VERIFIED_CLAIMS):
        logger.warning(
            "The identity provider sent neither %s, so it admits no newcomer.", " nor ".join(VERIFIED_CLAIMS)
        )
    email = _address(about) or _address(id_token)
    verified = bool(_address(about)) and any(about.get(claim) in (True, "true") for claim in VERIFIED_CLAIMS)
    return Claims(id_token["iss"], str(id_token["sub"]), email, verified)


def probe() -> None:
    with _calling_provider():
        _client().fetch_jwk_set()


def _client() -> DjangoOAuth2App:
    """A new one for each request, so that the provider's addresses and keys are never out of date."""
    return OAuth().register(
        "provider",
        client_id=settings.OIDC_CLIENT_ID,
        client_secret=settings.OIDC_CLIENT_SECRET or None,
        server_metadata_url=f"{settings.OIDC_ISSUER.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={
            "scope": "openid email",
            "code_challenge_method": "S256",
            "default_timeout": TIMEOUT_SECONDS,
            # The system's authorities, or SSL_CERT_FILE's. Left alone, requests trusts only a list of its own.
            "verify": ssl.get_default_verify_paths().cafile or True,
        },
    )


@contextmanager
def _calling_provider() -> Iterator[None]:
    """Anyone can start a sign-in, so a slow provider gets few threads and no database connection to hold."""
    release_connection()
    with lanes.SIGN_ONS.one_for(EVERYONE) as has_place:
        if not has_place:
            raise Unavailable("Too many sign-ins are waiting for the identity provider. Try again in a moment.")
        try:
            yield
        except (requests.RequestException, AuthlibBaseError, JoseError) as error:
            message = _explain(error)
            logger.warning(
                "Single sign-on at %s failed with %s. %s", settings.OIDC_ISSUER, type(error).__name__, message
            )
            raise Unavailable(message) from None


def _explain(error: Exception) -> str:
    match error:
        case requests.exceptions.SSLError():
            return "The identity provider's certificate is not trusted."
        case requests.HTTPError(response=requests.Response(status_code=status, url=url)):
            return f"The identity provider answered {status} at {url}."
        case requests.JSONDecodeError():
            return "The identity provider's answer is not OpenID Connect. Check TIEBREAK_OIDC_ISSUER."
        case requests.RequestException():
            return "The identity provider cannot be reached. Try again in a moment."
        case MismatchingIssuerError():
            return "The identity provider gives another issuer than TIEBREAK_OIDC_ISSUER."
        case AuthlibBaseError(error="invalid_client") if not settings.OIDC_CLIENT_SECRET:
            return "The identity provider wants a secret, and TIEBREAK_OIDC_CLIENT_SECRET is not set."
        case AuthlibBaseError(error="invalid_client" | "unauthorized_client"):
            return "The identity provider refused TIEBREAK_OIDC_CLIENT_ID or TIEBREAK_OIDC_CLIENT_SECRET."
        case AuthlibBaseError(error="invalid_grant"):
            return "The identity provider refused the code: it has expired or was already used. Try again."
    return f"The identity provider's answer was refused ({error})."


def _address(claims: Mapping[str, Any]) -> str:
    """As accounts store it, or empty if it is none."""
    email = str(claims.get("email") or "").strip()
    try:
        validate_email(email)
    except ValidationError:
        return ""
    # Beyond ASCII, lower-casing can turn one person's address into another's: the kelvin sign becomes k.
    return email.lower() if len(email) <= 254 and (email.isascii() or email == email.lower()) else ""
