from itertools import count

import pytest


@pytest.fixture
def own_update(api):
    """Makes an agent update its own memory under `flag_for_review`, and gives the conflict."""
    numbers = count()

    def make():
        user = f"user {next(numbers)}"
        api.flag("order is packed", "order is shipped", user_id=user)
        return api.list("conflicts", user_id=user)[0]

    return make
