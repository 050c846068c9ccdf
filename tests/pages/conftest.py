import pytest


@pytest.fixture
def admin(team):
    return team.client("admin")


@pytest.fixture
def reviewer(team):
    return team.client("reviewer")
