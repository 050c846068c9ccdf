import pytest

from tests.browser.conftest import browser  # noqa: F401
from tests.managed.servers import oldest_postgres


@pytest.fixture(scope="package")
def old_server():
    with oldest_postgres() as url:
        yield url
