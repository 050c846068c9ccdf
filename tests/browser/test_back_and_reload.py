"""After every form on every page, reload and Back each give a whole page, and neither does anything again."""

import re

import pytest
from django.urls import resolve

from accounts.models import AdminEvent
from memories.models import Decision
from tests.browser.test_every_page import is_page
from tests.support.routes import address_of, all_routes, furnish, is_api

FORMS = """() => [...document.querySelectorAll("main form")].map((form) => form.getAttribute("action") ?? "")"""
# Opens the menu that the form may be in, fills in what is required, and presses its main button.
SUBMIT = """(place) => {
    const form = document.querySelectorAll("main form")[place];
    for (const menu of document.querySelectorAll("details")) menu.open = true;
    for (const field of [...form.elements].filter((field) => field.required && !field.value && field.type !== "file")) {
        field.value = field.type === "email" ? "someone@invited.example" : "something";
    }
    const buttons = [...form.elements].filter((field) => field.matches("button:enabled") && field.type === "submit")
        .filter((button) => button.checkVisibility());
    const button = buttons.find((button) => button.matches(".primary")) ?? buttons[0];
    if (!button || !(form.noValidate || form.checkValidity())) return false;
    window.isAnswered = false;
    document.addEventListener("htmx:afterRequest", ({detail}) => isAnswered ||= !detail.elt.matches("[data-poll]"));
    button.click();
    return true;
}"""
# What ends this person's access or takes a page away comes last.
LAST = re.compile("delete|erase|remove|revoke|members|account")


def changes():
    return Decision.objects.count(), AdminEvent.objects.count()


def assert_whole(page, what):
    page.locator("h1").first.wait_for()
    assert page.locator("#trouble:visible").count() == 0, what
    assert not re.search("not allowed|went wrong|Server error", page.locator("h1").first.inner_text()), what


@pytest.mark.slow
def test_every_form(team, receiver, open_page):
    ids = furnish(team, receiver)
    client, page = team.client("admin"), open_page("/")
    page.on("dialog", lambda dialog: dialog.accept())
    addresses = [address_of(route, ids) for route in all_routes() if not is_api(route)]
    addresses = [*(each for each in addresses if is_page(client, each)), "/conflicts?tab=policy", "/rollback?agent=bot"]
    forms = {}
    for address in addresses:
        page.goto(address)
        for action in page.evaluate(FORMS):
            target = resolve((action or address).partition("?")[0].partition("#")[0]).route
            forms.setdefault((resolve(address.partition("?")[0]).route, target), (address, action))

    submitted = 0
    for what in sorted(forms, key=lambda what: bool(LAST.search(what[1]))):
        address, action = forms[what]
        page.goto("/overview")
        page.goto(address)
        actions = page.evaluate(FORMS)
        if action not in actions or not page.evaluate(SUBMIT, actions.index(action)):
            continue
        page.wait_for_function(
            "() => window.isAnswered !== false && !document.querySelector('.htmx-request, .htmx-settling')"
        )
        submitted, after = submitted + 1, changes()
        assert_whole(page, what)
        for move in (page.reload, page.go_back):
            move()
            assert_whole(page, what)
        assert changes() == after, what
    assert submitted >= 35
