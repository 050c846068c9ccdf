import pytest

from tests.support.hub import hub_on_loopback


@pytest.fixture
def hub(tmp_path):
    with hub_on_loopback(tmp_path) as server:
        yield server
