import pytest

from tests.support.team import expect
from webhooks.models import Event


@pytest.fixture
def subscribe(api, receiver):
    """Subscribes the receiver to the named events, or to all."""

    def subscribe(*names, **fields):
        events = [f"memory.{name}" for name in names] or Event.values
        return expect(api.post("/api/webhooks", {"url": receiver.url, "events": events, **fields}), 201)

    return subscribe
