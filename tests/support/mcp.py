import json
from contextlib import ExitStack
from functools import partial

import httpx2
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


class Session:
    """The SDK's client, on an event loop in another thread so that the test can use the database."""

    def __init__(self, server, cleanup, headers=None, **options):
        self.portal = cleanup.enter_context(start_blocking_portal())

        def enter(manager):
            return cleanup.enter_context(self.portal.wrap_async_context_manager(manager))

        if headers:
            http = enter(httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False, verify=False))
            server = streamable_http_client(server, http_client=http)
        self.client = enter(Client(server, **options))

    def __call__(self, tool, **arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        assert not result.is_error, result.content
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    def error(self, tool, **arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        assert result.is_error
        return result.content[0].text

    def tools(self):
        return self.portal.call(self.client.list_tools).tools


@pytest.fixture
def connect():
    """Takes a server, a command that runs one, or an address and `headers`."""
    with ExitStack() as cleanup:
        yield partial(Session, cleanup=cleanup)
