"""Every page in both themes: no serious accessibility fault, no script or CSP error, no sideways scrolling."""

from importlib.resources import files

import pytest

from accounts.services import links
from tests.support.routes import address_of, all_routes, furnish, is_api

AXE = (files("axe_playwright_python") / "axe.min.js").read_text(encoding="utf-8")
SERIOUS = """async (options) => (await axe.run({resultTypes: ["violations"], ...options})).violations
    .filter(({impact}) => impact === "serious" || impact === "critical")
    .map(({id, nodes}) => `${id}: ${nodes[0].html.slice(0, 150)}`)"""
OVERFLOWS = "document.documentElement.scrollWidth > document.documentElement.clientWidth"
VARIANTS = [
    "/conflicts?tab=all",
    "/conflicts?tab=policy",
    "/conflicts?tab=checks",
    "/rollback?agent=bot",
    "/rollback?by=rule",
    "/no-such-page",
    "/users/one?user_id=regular",
]
CONTEXT = {"user_id": "regular", "valid_from": "2020-01-01T00:00Z", "metadata": {"k" * 300: "<img src=x>"}}


def is_page(client, address):
    response = client.get(address)
    return response.status_code == 200 and response.getvalue().lstrip().startswith(b"<!doctype")


@pytest.mark.slow
def test_every_page(team, receiver, open_page, provider, settings):
    provider.serve(settings)
    settings.MANAGE_ORGANISATIONS = True
    ids = furnish(team, receiver)
    long = team.api.clash("The minutes " + "x" * 300 + " and so on" * 960, **CONTEXT)[2]
    client = team.client("admin")
    addresses = [address_of(route, ids) for route in all_routes() if not is_api(route)]
    addresses = [address for address in addresses if is_page(client, address)]
    addresses += [
        *VARIANTS,
        long["review_url"],
        team.api.list("cases", q="gate")[0]["review_url"],
        team.api.list("conflicts", spot_check="waiting")[0]["review_url"],
        f"/memories/{long['old']['id']}",
        links.invite(actor=team.system, email="new@acme.example"),
    ]
    assert len(addresses) >= 30

    page = open_page("/")
    faults = {}
    for address in addresses:
        page.set_viewport_size({"width": 1440, "height": 900})
        page.emulate_media(color_scheme="light")
        page.goto(address)
        page.evaluate(AXE)
        found = page.evaluate(SERIOUS, {})
        # Only colours differ between the themes.
        page.emulate_media(color_scheme="dark")
        found += page.evaluate(SERIOUS, {"runOnly": ["color-contrast", "link-in-text-block"]})
        page.set_viewport_size({"width": 390, "height": 800})
        if page.evaluate(OVERFLOWS):
            found.append("scrolls sideways")
        if page.locator("body script, img[src=x]").count():
            found.append("runs a memory's markup")
        if found:
            faults[address] = found
    assert faults == {}


def test_the_api_reference_loads_under_the_csp(open_page):
    open_page("/api/docs", role=None).get_by_text("/api/memories/batch").wait_for()
