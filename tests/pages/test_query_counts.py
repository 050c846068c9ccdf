"""Every address answers a GET as expected, within a number of queries that does not grow with its rows."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.routes import address_of, all_routes, furnish, is_api, with_session

pytestmark = pytest.mark.slow

NOT_LISTS = ["/api/schema", "/conflicts/start"]
EXTRA = ["/conflicts?tab=all", "/conflicts?tab=policy", "/conflicts?tab=doubtful", "/memories?q=deadline"]
EXTRA += ["/api/policies/backtest?policy=timestamp_wins", "/api/users?agent=planner"]
EXTRA += [f"{route}?user_id=regular" for route in ("/api/export/user", "/users/export", "/users/one")]

# A route that ends in one of these takes no GET.
ACTIONS = """
    acknowledge activate as-of batch batch-remember bulk cancel changed-since check confirm daily-summary deactivate
    delete erase expire generate keep-one move pause ping recall recent redeliver remember resolve restore resume
    revoke role rollbacks rotate search sign-out split-off spot-check switch theme undo write
""".split()  # noqa: SIM905
# Any other answers 200, unless it is listed here.
STATUSES = {
    302: [
        "/",
        "/conflicts/<uuid:pk>/next",
        "/conflicts/<uuid:pk>/previous",
        "/conflicts/<uuid:pk>/skip",
        "/webhooks/<uuid:pk>/rotate",
    ],
    400: ["/conflicts/bulk", "/api/export/user", "/api/policies/backtest", "/api/users", "/users/export", "/users/one"],
    200: ["/conflicts/<uuid:pk>/keep-one"],
    403: ["/metrics", "/organisation"],
    404: ["/api/v2/", "/join/<token>", "/set-up/<token>", "/sign-in/<token>", "/sign-on", "/sign-on/callback"],
    405: [
        "/account/switch/<uuid:pk>",
        "/api/invitations/<uuid:pk>",
        "/api/keys/<uuid:pk>",
        "/api/members/<uuid:pk>",
        "/api/memories/<uuid:pk>/correct",
        "/api/organisations",
        "/api/policies/<uuid:pk>",
        "/api/triage-rules/backtest",
        "/api/v2/agents/<str:agent>/memories/<str:pk>",
        "/mcp",
        "/policies/backtest",
        "/v1/memory/conflicts",
        "/v1/policies/<pk>",
        "/v1/webhooks/<pk>",
    ],
}

USUAL_CEILING = 9
CEILINGS = {
    "/api/export/all": 17,
    "/api/memories/<uuid:pk>/history": 11,
    "/api/overview": 14,
    "/api/summaries/<uuid:pk>": 11,
    "/audit": 10,
    "/audit/decisions/<uuid:pk>": 11,
    "/conflicts": 16,
    "/conflicts/<uuid:pk>": 27,
    "/conflicts/<uuid:pk>/keep-one": 27,
    "/conflicts/<uuid:pk>/related": 10,
    "/conflicts/<uuid:pk>/skip": 10,
    "/conflicts?tab=all": 15,
    "/conflicts?tab=doubtful": 15,
    "/conflicts?tab=policy": 15,
    "/members/<uuid:pk>/remove": 10,
    "/memories/<uuid:pk>": 16,
    "/memories?q=deadline": 11,
    "/overview": 20,
    "/policies": 15,
    "/policies/rules/<uuid:pk>": 11,
    "/policies/rules/new": 10,
    "/summaries/<uuid:pk>": 13,
    "/summaries/memory.md": 10,
    "/transfer/<uuid:pk>": 11,
    "/transfer/export": 19,
    "/users/one?user_id=regular": 10,
    "/webhooks/<uuid:pk>": 11,
}


def status_of(route):
    usual = 405 if route.rpartition("/")[2] in ACTIONS else 200
    return next((status for status, routes in STATUSES.items() if route in routes), usual)


def test_every_address_answers_within_its_queries_however_many_rows_it_has(team, receiver):
    ids = furnish(team, receiver)
    key, browser = with_session(team.key("admin"), ids["agents"]), team.client("admin")
    routes = [route for route in all_routes() if route not in NOT_LISTS] + EXTRA

    def decide_one(subject):
        response = browser.post(
            f"/conflicts/{team.api.clash(subject, user_id='regular')[2]['id']}", {"action": "keep_old"}
        )
        assert response.status_code == 302

    def count_queries():
        counts, statuses = {}, {}
        for route in routes:
            with CaptureQueriesContext(connection) as queries:
                response = (key if is_api(route) else browser).get(address_of(route, ids))
                response.getvalue()
            counts[route], statuses[route] = len(queries), response.status_code
        assert {route: status for route, status in statuses.items() if status != status_of(route)} == {}
        assert {route: count for route, count in counts.items() if count > CEILINGS.get(route, USUAL_CEILING)} == {}
        return counts

    decide_one("first")
    few = count_queries()
    for word in ("Second", "Third"):
        furnish(team, receiver, word)
        team.api.set_policy("human_in_loop")
        team.api.write(f"Acmeish deadline is {word}", status=409)
        decide_one(word)
    assert {route: (few[route], many) for route, many in count_queries().items() if many > few[route]} == {}
