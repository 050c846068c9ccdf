"""Signing in, and the one-time links."""

from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from accounts.actors import Actor
from accounts.models import Link
from accounts.services import links, members
from accounts.services.passwords import FAILURES_PER_ADDRESS
from tests.support.team import PASSWORD

NEW_PASSWORD = "a brand new password"


def sign_in(email, password=PASSWORD, query="", **extra):
    return Client().post(f"/sign-in{query}", {"email": email, "password": password}, **extra)


def test_a_stranger_is_sent_to_sign_in_and_back(team, client):
    assert client.get("/overview").url == "/sign-in?next=/overview"
    assert sign_in(team.member("viewer").user.email.upper(), query="?next=/overview").url == "/overview"


@pytest.mark.parametrize("destination", ["https://elsewhere.example/", "//elsewhere.example", "nowhere"])
def test_sign_in_never_leads_to_another_site(team, destination):
    assert sign_in(team.member("viewer").user.email, query=f"?next={destination}").url == "/conflicts"


def test_guessing_is_throttled_without_locking_out_other_addresses(team):
    email = team.member("viewer").user.email
    for _ in range(FAILURES_PER_ADDRESS):
        assert "password is wrong" in sign_in(email, "guess").text
    assert "Too many wrong passwords" in sign_in(email).text
    assert sign_in(email, REMOTE_ADDR="127.0.0.2").status_code == 302


def test_the_set_up_link_makes_the_first_admin_and_then_dies(db, judge, client):
    link = links.issue_set_up_link()
    form = {"organisation": "Acme", "email": "Ada@acme.example", "password": "short"}
    assert "too short" in client.post(link, form).text

    assert client.post(link, form | {"password": PASSWORD}).url == "/conflicts"
    assert "ada@acme.example" in client.get("/members").text
    assert Client().get(link).status_code == 404
    assert Client().get(links.issue_set_up_link()).status_code == 404


def test_a_sign_in_link_works_once(team, client):
    link = links.issue_sign_in_link(team.member("admin"))
    assert client.get(link, follow=True).request["PATH_INFO"] == "/conflicts"
    assert "already used" in Client().get(link).text


def test_an_invitation_expires(team, client):
    link = links.invite(actor=team.system, email="new@acme.example", role="viewer")
    assert client.get(link).status_code == 200
    Link.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert client.get(link).status_code == 404


def test_a_reset_link_keeps_the_role_and_ends_other_sessions(team, client):
    old_session, member = team.client("viewer"), team.member("viewer")
    client.post(links.invite(actor=team.system, email=member.user.email), {"password": NEW_PASSWORD})

    assert sign_in(member.user.email, NEW_PASSWORD).status_code == 302
    assert old_session.get("/conflicts").status_code == 302
    assert team.member("viewer").role == "viewer"


def test_an_admin_cannot_take_over_an_account_of_another_organisation(team, outsiders, client):
    email = team.member("admin").user.email
    link = links.invite(actor=Actor.for_member(outsiders.member("admin")), email=email, role="viewer")

    assert "password is wrong" in client.post(link, {"password": NEW_PASSWORD}).text
    assert client.post(link, {"password": PASSWORD}).url == "/conflicts"
    assert sign_in(email).status_code == 302


def test_a_removed_member_is_out_at_once_and_its_link_is_dead(team, client):
    session, member = team.client("reviewer"), team.member("reviewer")
    link = links.invite(actor=team.system, email=member.user.email)
    members.remove_member(actor=team.system, member_id=member.pk)
    assert (session.get("/conflicts").status_code, client.get(link).status_code) == (403, 404)


def test_changing_a_password_needs_the_present_one(team):
    client = team.client("viewer")
    assert "password is wrong" in client.post("/account", {"present": "guess", "password": NEW_PASSWORD}).text
    assert "is changed" in client.post("/account", {"present": PASSWORD, "password": NEW_PASSWORD}, follow=True).text


def test_a_member_of_two_organisations_switches_by_menu_or_by_link(team, outsiders):
    client, home = team.client("reviewer"), team.member("reviewer")
    outsiders.organisation.memberships.create(user=home.user, role="viewer")
    _, _, conflict = outsiders.api.clash()
    assert "Monday" not in client.get("/conflicts").text

    page = client.get(conflict["review_url"]).text
    assert "Monday" in page
    assert "Keep old" not in page.split('id="help"')[0]

    assert "Monday" not in client.post(f"/account/switch/{home.pk}", follow=True).text
