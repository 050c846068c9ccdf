"""Creating and renaming an organisation, where the operator allows it."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support.database import nothing_changes
from tests.support.team import Api, expect
from transfer.tasks import run_due_imports


@pytest.fixture
def allowed(settings):
    settings.MANAGE_ORGANISATIONS = True


def attempts(page, key):
    return [
        page.get("/organisation"),
        page.post("/organisation", {"name": "Other"}),
        page.post("/organisation", {"new_name": "Other"}),
        key.patch("/api/organisation", {"name": "Other"}),
        key.post("/api/organisations", {"name": "Other"}),
    ]


def test_it_is_off_unless_the_operator_allows_it(team):
    page = team.client("admin")
    with nothing_changes():
        replies = attempts(page, team.api)
    assert {(reply.status_code, "TIEBREAK_MANAGE_ORGANISATIONS" in reply.text) for reply in replies} == {(403, True)}
    assert 'href="/organisation"' not in page.get("/account").text


def test_it_is_for_admins(team, allowed):
    page, key = team.client("reviewer"), team.key("reviewer")
    with nothing_changes():
        replies = attempts(page, key)
    assert {(reply.status_code, "Only an admin" in reply.text) for reply in replies} == {(403, True)}


def test_an_admin_moves_an_organisation_without_a_shell(team, allowed):
    team.api.write("launch is Tuesday")
    page = team.client("admin")
    export = page.get("/transfer/export").getvalue()

    page.post("/organisation", {"name": "Acme, before"})
    assert page.post("/organisation", {"new_name": " Acme "}, follow=True).context["actor"].organisation.name == "Acme"
    assert "launch is Tuesday" not in page.get("/memories").text
    page.post("/transfer", {"file": SimpleUploadedFile("acme.jsonl", export)})
    for _ in range(4):
        run_due_imports()

    assert "launch is Tuesday" in page.get("/memories").text
    assert team.api.read("organisation")["name"] == "Acme, before"
    assert [event["action"] for event in team.api.list("admin-events")][:2] == [
        "organisation.created",
        "organisation.renamed",
    ]


def test_a_key_gets_a_key_to_the_new_organisation_and_nothing_else(team, allowed):
    team.api.write("launch is Tuesday")
    created = expect(team.api.post("/api/organisations", {"name": "Second"}), 201)
    second = Api(created["key"])
    assert (second.read("organisation"), second.list("memories")) == (created["organisation"], [])
    assert expect(second.patch("/api/organisation", {"name": "SECOND"}), 200)["name"] == "SECOND"
    assert team.api.read("organisation")["name"] == "Acme"


@pytest.mark.parametrize("field", ["name", "new_name"])
@pytest.mark.parametrize(("name", "reason"), [("rival", "already exists"), ("a\tb", "one line"), (" ", "required")])
def test_a_name_that_cannot_be_had_stays_in_the_form(team, outsiders, allowed, field, name, reason):
    page = team.client("admin")
    with nothing_changes():
        reply = page.post("/organisation", {field: name})
    assert (reason in reply.text, f'value="{name}"' in reply.text) == (True, True)
    assert reply.context["actor"].organisation.name == "Acme"
