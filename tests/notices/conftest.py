import pytest

from webhooks.models import Delivery


@pytest.fixture
def told(api):
    """An agent's waiting notices as sorted (reason, old text, what stands now)."""

    def told(agent="reader"):
        return sorted(
            (notice["reason"], notice["memory"]["content"], notice["replacement"] and notice["replacement"]["content"])
            for notice in api.list("notices", agent=agent)
        )

    return told


@pytest.fixture
def corrected_events(team):
    """Subscribes to `memory.corrected`, and gives the payloads that are queued for it. Nothing delivers them."""
    webhook = team.organisation.webhooks.create(url="https://receiver.invalid/hook", events=["memory.corrected"])
    return lambda: [delivery.payload for delivery in Delivery.objects.filter(webhook=webhook)]
