from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.routes import address_of, all_routes, furnish, is_api

NOT_LISTS = ["/api/schema", "/conflicts/start"]
EXTRA = ["/conflicts?tab=all", "/conflicts?tab=policy", "/conflicts?tab=doubtful", "/memories?q=deadline"]


def test_no_pages_query_count_grows_with_its_rows(team, receiver):
    ids = furnish(team, receiver)
    browser = team.client("admin")
    browser.post(f"/conflicts/{team.api.clash('first')[2]['id']}", {"action": "keep_old"})

    def count(address):
        with CaptureQueriesContext(connection) as queries:
            (team.api if is_api(address) else browser).get(address).getvalue()
        return len(queries)

    def counts():
        addresses = [address_of(route, ids) for route in all_routes() if route not in NOT_LISTS]
        return {address: count(address) for address in addresses + EXTRA}

    few = counts()
    for word in ("Second", "Third"):
        furnish(team, receiver, word)
        team.api.write(f"Acmeish deadline is {word}", status=409)
        browser.post(f"/conflicts/{team.api.clash(word)[2]['id']}", {"action": "keep_old"})
    assert {address: (few[address], many) for address, many in counts().items() if many > few[address]} == {}
