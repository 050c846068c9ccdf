import pytest


@pytest.fixture
def agent(team):
    """An agent key with no pins, which names the user in each request."""
    return team.key()


@pytest.fixture
def disputes(api):
    """A held write for Alice, one for Bob and one about nobody, all on one subject. Their conflicts, by user."""
    return {
        user: api.clash("contact", f"{user or 'shared'} email", f"{user or 'shared'} phone", user_id=user)[2]
        for user in ("alice", "bob", None)
    }
