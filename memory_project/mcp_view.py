"""`POST /mcp`: the MCP tools over streamable HTTP. Each request gets a server of its own, so callers share no state."""

import asyncio
from collections.abc import Iterable
from contextlib import closing
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import httpx2
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.db import connection
from django.http import HttpResponse
from rest_framework import serializers
from rest_framework.request import Request

from accounts.api_view import ActorAPIView
from accounts.models import AgentRole
from common.api.fields import Input, Text, UserId
from common.db import release_connection
from common.errors import Invalid, TooLarge
from common.logs import request_id
from memory_project.client import Client

if TYPE_CHECKING:
    from mcp.server.mcpserver import MCPServer

MAX_BODY_BYTES = 2**20


class CallerSerializer(Input):
    strict = True  # An ignored `user` would share that user's memories with all.

    agent = Text(max_length=200, default="")
    workflow = Text(max_length=200, default="")
    role = serializers.ChoiceField(AgentRole.choices, default="")
    user_id = UserId()


class McpView(ActorAPIView):
    schema = None
    takes_json = False

    def post(self, request: Request) -> HttpResponse:
        server = self._server_for(request)
        body = request.read(MAX_BODY_BYTES + 1)
        if len(body) > MAX_BODY_BYTES:
            raise TooLarge.body(MAX_BODY_BYTES)
        headers = {
            name.encode("latin-1"): value.encode("latin-1")
            for name, value in request.headers.items()
            if name in ("Accept", "Content-Type") or name.startswith("Mcp-")
        }
        release_connection()  # A tool's calls take their own, on another thread.
        reply = asyncio.run(_answer(server, headers, body))
        return HttpResponse(reply.content, status=reply.status_code, content_type=reply.headers.get("Content-Type"))

    def _server_for(self, request: Request) -> "MCPServer":
        # The SDK takes a second to load, which a process that serves no MCP is spared.
        from memory_project.mcp_server import build_server

        if twice := [name for name, values in request.query_params.lists() if len(values) > 1]:
            raise Invalid.field(twice[0], "The address gives this twice.")
        named = CallerSerializer.read(request.query_params.dict())
        if not (named["agent"] or self.actor.agent):
            raise Invalid("Name the agent in the address, as in /mcp?agent=coder, or use a key that is pinned to one.")
        actor = self.actor.as_agent(named["agent"])
        return build_server(
            partial(_client_in_this_process, request.headers["Authorization"].partition(" ")[2]),
            agent=actor.agent,
            workflow=actor.choose_workflow(named["workflow"]) or None,
            role=actor.choose_role(named["role"]) or None,
            user_id=actor.end_user or None,
            is_user_fixed=True,
        )


async def _answer(server: "MCPServer", headers: dict[bytes, bytes], body: bytes) -> httpx2.Response:
    """Pass the request to the SDK, which serves only ASGI. Django has checked the host, so this names loopback."""
    app = server.streamable_http_app(stateless_http=True, json_response=True)
    transport = httpx2.ASGITransport(app)
    async with app.router.lifespan_context(app):
        request = httpx2.Request("POST", "http://127.0.0.1:1/mcp", headers=headers, content=body)
        response = await transport.handle_async_request(request)
        await response.aread()
        return response


def _client_in_this_process(key: str) -> Client:
    """Its calls pass through the API's own permissions, turns and rate limit, but through no socket."""
    transport = httpx2.WSGITransport(_serve)
    headers = {"X-Request-ID": request_id.get()}
    return Client(settings.PUBLIC_URL, key, retries=0, transport=transport, trust_env=False, headers=headers)


def _serve(environ: Any, start_response: Any) -> Iterable[bytes]:
    """Answer a tool's API call, and close the database connection, since the tool's thread ends with the request."""
    with closing(connection):
        return _handler()(environ, start_response)


@cache
def _handler() -> WSGIHandler:
    return WSGIHandler()
