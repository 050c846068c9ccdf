"""A program written against a release keeps working."""

import pytest

from tests.upgrade.differences import assert_none
from tests.upgrade.product import ask
from tests.upgrade.schemas import broken, operations
from tests.upgrade.surface import PARTS


@pytest.mark.parametrize("part", PARTS)
def test_nothing_is_gone_or_stricter(release, part):
    recorded = release.load("surface.json")[part]
    assert recorded
    assert_none(broken(recorded, PARTS[part](), is_input=True), release, part)


def test_the_api_takes_what_it_took_and_gives_what_it_gave(release, db):
    old_requests, old_replies = operations(release.load("openapi.json.gz"))
    requests, replies = operations(ask("GET", "/api/schema", {})["json"])
    found = [*broken(old_requests, requests, is_input=True), *broken(old_replies, replies, is_input=False)]
    assert_none(found, release, "openapi")
