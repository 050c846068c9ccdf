"""API keys for DRF: who is calling, and how often."""

import time
from typing import Any
from urllib.parse import unquote

from django.conf import settings
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from accounts.actors import Actor
from accounts.services.keys import authenticate_key
from common.api.fields import Input, Text
from common.broker import count_hit


class NamedAgent(Input):
    agent = Text(max_length=200)


class ApiKeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Actor]:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise AuthenticationFailed("Send an API key in the header `Authorization: Bearer KEY`.")
        key = authenticate_key(secret.strip())
        if not key:
            raise AuthenticationFailed("This API key is unknown or has been revoked.")
        actor = Actor.for_key(key)
        if (agent := request.headers.get("X-Act-As-Agent")) is not None:
            actor = actor.only_as_agent(**NamedAgent.read({"agent": unquote(agent)}))
        return None, actor

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class ApiKeyScheme(OpenApiAuthenticationExtension):
    target_class = ApiKeyAuthentication
    name = "apiKey"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class HasApiKey(BasePermission):
    """What a key may do is up to the services."""

    def has_permission(self, request: Request, view: Any) -> bool:
        return isinstance(request.auth, Actor)


class PerKeyThrottle(BaseThrottle):
    """A counter for each minute. DRF's own throttle stores every request's time, which is slow at this rate."""

    def allow_request(self, request: Request, view: Any) -> bool:
        if not (isinstance(request.auth, Actor) and request.auth.key):
            return True
        minute = int(time.time() // 60)
        return count_hit(f"requests:{request.auth.key.pk}:{minute}", seconds=120) <= settings.REQUESTS_PER_MINUTE

    def wait(self) -> float:
        return 60 - time.time() % 60
