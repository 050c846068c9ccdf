"""Who is calling: a key on the management routes, and a session on the rest."""

from collections.abc import Callable
from typing import Any

from django.db.models import Exists, OuterRef
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.actors import Actor
from accounts.api_view import ActorAPIView
from accounts.authentication import ApiKeyAuthentication
from accounts.services.keys import authenticate_key
from common.errors import Forbidden, NotFound
from compat.memanto import errors, sessions
from compat.memanto.models import Session
from memories.models import Change, Memory, MemoryQuerySet, Status

SESSION_HEADER = "X-Session-Token"


class KeyAuthentication(ApiKeyAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Actor]:
        if not (secret := request.headers.get("X-Api-Key")):
            return super().authenticate(request)
        if not (key := authenticate_key(secret.strip())):
            raise AuthenticationFailed("This API key is unknown or has been revoked.")
        return None, Actor.for_key(key)


class SessionAuthentication(BaseAuthentication):
    """The session takes the place of DRF's user."""

    def authenticate(self, request: Request) -> tuple[Session, Actor] | None:
        if not (token := request.headers.get(SESSION_HEADER)):
            return None
        session = sessions.authenticate(token)
        if session.agent.name != request.resolver_match.kwargs["agent"]:  # type: ignore[union-attr]
            raise Forbidden("This session belongs to another agent.")
        return session, Actor.for_key(session.key).as_agent(session.agent.name)

    def authenticate_header(self, request: Request) -> str:
        return SESSION_HEADER


class MemantoView(ActorAPIView):
    schema = None
    authentication_classes: list[type[BaseAuthentication]] = [KeyAuthentication]

    def get_exception_handler(self) -> Callable[..., Response]:
        return errors.handle_exception


class SessionView(MemantoView):
    authentication_classes = [SessionAuthentication]

    def permission_denied(self, request: Request, message: str | None = None, code: str | None = None) -> Any:
        raise AuthenticationFailed(f"Activate the agent, and send its token in the header {SESSION_HEADER}.")

    @property
    def session(self) -> Session:
        return self.request.user  # type: ignore[return-value]

    def reply(self, **fields: Any) -> Response:
        return Response({"agent_id": self.session.agent.name, "session_id": self.session.public_id, **fields})

    def known_memories(self) -> MemoryQuerySet:
        """Memanto knows only active and expired memories. A held write that expired was never either."""
        was_active = Exists(Change.objects.filter(memory=OuterRef("pk"), status_after=Status.ACTIVE))
        memories = Memory.objects.visible_to(self.actor)
        return memories.filter(status=Status.ACTIVE) | memories.filter(was_active, status=Status.EXPIRED)


class NowhereView(MemantoView):
    authentication_classes = []
    permission_classes = []

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        raise NotFound("There is nothing at this address. Addresses have no trailing slash.")
