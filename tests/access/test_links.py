"""A one-time link works only while its maker has the right to make it, and never changes a role."""

import pytest
from django.test import Client
from typer.testing import CliRunner

from accounts.actors import Actor
from accounts.models import Membership
from accounts.services import links
from common.errors import Forbidden, NotFound
from memory_project.cli import app
from tests.support.team import PASSWORD, Api, expect

NEW_PASSWORD = "a brand new password"
BOB, CY, NEWCOMER = "bob@acme.example", "cy@acme.example", "new@acme.example"


@pytest.fixture
def bob(team):
    team.member("admin", "cy")
    return team.member("admin", "bob")


def make_link(team, email, role="admin", by="bob"):
    return team.client("admin", by).post("/members", {"email": email, "role": role}).context["link"]


def use(link):
    return Client().post(link, {"password": NEW_PASSWORD}).status_code


def signs_in(email, password=NEW_PASSWORD):
    return Client().post("/sign-in", {"email": email, "password": password}).status_code == 302


def roles(team):
    return {member["email"]: member["role"] for member in team.api.list("members")}


def change_password(team, name):
    form = {"present": PASSWORD, "password": "one that nobody else knows"}
    assert team.client("admin", name).post("/account", form).status_code == 302


def remove(team, bob):
    expect(team.api.delete(f"/api/members/{bob.pk}"), 204)


def demote(team, bob):
    expect(team.api.patch(f"/api/members/{bob.pk}", {"role": "reviewer"}), 200)


def demote_and_promote(team, bob):
    demote(team, bob)
    expect(team.api.patch(f"/api/members/{bob.pk}", {"role": "admin"}), 200)


def demote_in_the_database(team, bob):
    Membership.objects.filter(pk=bob.pk).update(role="viewer")


def change_his_password(team, bob):
    change_password(team, "bob")


@pytest.mark.parametrize("email", [CY, NEWCOMER])
@pytest.mark.parametrize(
    "event", [None, remove, demote, demote_and_promote, demote_in_the_database, change_his_password]
)
def test_a_link_ends_with_its_makers_right(team, bob, email, event):
    link = make_link(team, email)
    if event:
        event(team, bob)

    assert len(team.api.list("invitations")) == (0 if event else 1)
    assert (use(link), signs_in(email)) == ((404, False) if event else (302, True))


@pytest.mark.parametrize("revoked", [False, True])
def test_a_link_ends_with_the_key_that_made_it(api, revoked):
    key = expect(api.post("/api/keys", {"name": "script", "role": "admin"}), 201)
    link = expect(Api(key["key"]).post("/api/invitations", {"email": NEWCOMER, "role": "admin"}), 201)["url"]
    if revoked:
        expect(api.delete(f"/api/keys/{key['id']}"), 200)

    assert (use(link), signs_in(NEWCOMER)) == ((404, False) if revoked else (302, True))


def test_the_log_tells_which_link_ended_and_why(team, bob):
    make_link(team, NEWCOMER)
    remove(team, bob)

    summaries = [event["summary"] for event in team.api.list("admin-events")]
    assert summaries[:2] == [f"Removed {BOB}.", f"Cancelled the link for {NEWCOMER}, because {BOB} was removed."]


def test_a_link_that_ends_after_it_was_opened_is_not_redeemed(team, bob):
    link = links.open_link(make_link(team, CY).rpartition("/")[2], "invite")
    demote_in_the_database(team, bob)

    with pytest.raises(NotFound):
        links.redeem_invitation(link, new_password=NEW_PASSWORD)
    assert signs_in(CY, PASSWORD)


def test_a_request_under_way_makes_no_link_once_its_admin_is_removed(team, bob):
    actor = Actor.for_member(bob)
    remove(team, bob)

    with pytest.raises(Forbidden):
        links.invite(actor=actor, email=NEWCOMER)
    assert team.api.list("invitations") == []


def test_a_password_change_ends_the_links_that_would_open_the_account(team, outsiders, bob):
    reset, sign_in = make_link(team, CY), links.issue_sign_in_link(team.member("admin", "cy"))
    operators = links.invite(actor=outsiders.system, email=CY)
    change_password(team, "cy")

    assert (use(reset), use(operators), Client().get(sign_in).status_code) == (404, 404, 404)
    assert not signs_in(CY)


def test_a_password_change_spares_an_invitation_that_asks_for_the_password(team, outsiders, bob):
    link = make_link(outsiders, CY, "viewer", by="rex")
    change_password(team, "cy")

    assert Client().post(link, {"password": "one that nobody else knows"}).status_code == 302
    assert roles(outsiders)[CY] == "viewer"


def test_a_newcomer_can_use_invitations_to_two_organisations(team, outsiders):
    invitations = [links.invite(actor=each.system, email=NEWCOMER) for each in (team, outsiders)]

    assert [use(link) for link in invitations] == [302, 302]
    assert roles(team) == roles(outsiders) == {NEWCOMER: "reviewer"}


def test_the_only_admin_who_invites_herself_as_reviewer_stays_admin(team):
    page = team.client("admin", "ada").post("/members", {"email": "ada@acme.example", "role": "reviewer"})

    assert use(page.context["link"]) == 302
    assert roles(team) == {"ada@acme.example": "admin"}
    assert not links.needs_set_up()
    assert "stays admin" in page.text


def test_a_reset_link_does_not_reverse_a_demotion(team, bob):
    demote(team, bob)
    reply = expect(team.api.post("/api/invitations", {"email": BOB, "role": "admin"}), 201)

    assert (use(reply["url"]), signs_in(BOB)) == (302, True)
    assert roles(team)[BOB] == reply["role"] == "reviewer"


def test_the_operator_is_told_that_a_member_keeps_their_role(team, bob, servers, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", servers[0].url)
    result = CliRunner().invoke(app, ["invite", BOB, "--org", "Acme", "--role", "viewer"])

    assert (result.exit_code, "stays admin" in result.stderr) == (0, True)
    assert (use(result.stdout.strip()), roles(team)[BOB]) == (302, "admin")


@pytest.mark.parametrize("removed", [False, True])
def test_the_reset_button_of_a_stale_page_does_not_invite_a_removed_member(team, bob, removed):
    client = team.client("admin", "cy")
    form = {"email": BOB, "reset": "1"}
    assert 'name="reset"' in client.get("/members").text
    if removed:
        remove(team, bob)

    page = client.post("/members", form)

    assert (page.status_code, "no longer a member" in page.text) == (409 if removed else 200, removed)
    expect(team.api.post("/api/invitations", {"email": BOB, "role": "admin", "reset": True}), 409 if removed else 201)
    assert len(team.api.list("invitations")) == (0 if removed else 1)


def test_a_reset_link_does_not_bring_back_a_member(team, bob):
    link = make_link(team, BOB, by="cy")
    bob.delete()

    assert (use(link), list(roles(team))) == (404, [CY])
