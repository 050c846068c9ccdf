"""Removing a member, and the keys that the member made."""

import pytest

from tests.support.team import Api, expect

BOB = "bob@acme.example"


@pytest.fixture
def bob(team):
    team.member("admin", "cy")
    return team.member("admin", "bob")


@pytest.fixture
def bobs_keys(team, bob):
    """One that Bob made, and one that was made with that."""
    own = Api(team.client("admin", "bob").post("/keys", {"name": "Bob's script", "role": "admin"}).context["secret"])
    return [own, Api(expect(own.post("/api/keys", {"name": "Offspring", "role": "agent"}), 201)["key"])]


def answers(keys):
    return [key.get("/api/memories").status_code for key in keys]


def members(team):
    return [member["email"] for member in team.api.list("members")]


def test_a_key_names_the_member_behind_it(api, bobs_keys):
    makers = {key["name"]: key["created_by"] for key in api.list("keys")}
    assert makers == {"Bob's script": BOB, "Offspring": BOB, "admin key": None}


def test_the_confirmation_names_the_member_and_their_live_keys(team, bob, bobs_keys):
    revoked = expect(bobs_keys[0].post("/api/keys", {"name": "Spent", "role": "agent"}), 201)
    expect(team.api.delete(f"/api/keys/{revoked['id']}"), 200)
    client = team.client("admin", "cy")
    client.post("/keys", {"name": "Of Cy", "role": "agent"})

    page = client.get(f"/members/{bob.pk}/remove")

    assert page.status_code == 200
    assert f"Remove {BOB}" in page.text
    assert [name for name in ("s script", "Offspring", "Spent", "Of Cy") if name in page.text] == [
        "s script",
        "Offspring",
    ]
    assert BOB in members(team)


@pytest.mark.parametrize(("form", "status"), [({}, 200), ({"revoke_keys": "true"}, 401)])
def test_the_page_removes_and_revokes_if_asked(team, bob, bobs_keys, form, status):
    page = team.client("admin", "cy").post(f"/members/{bob.pk}/remove", form, follow=True)

    assert page.status_code == 200
    assert (BOB in members(team), answers(bobs_keys)) == (False, [status, status])
    assert f"Removed {BOB}" in page.text


@pytest.mark.parametrize(("query", "status"), [("", 200), ("?revoke_keys=false", 200), ("?revoke_keys=true", 401)])
def test_the_api_removes_and_revokes_if_asked(team, bob, bobs_keys, query, status):
    expect(team.api.delete(f"/api/members/{bob.pk}{query}"), 204)

    assert (BOB in members(team), answers(bobs_keys)) == (False, [status, status])
    assert sum(event["action"] == "key.revoked" for event in team.api.list("admin-events")) == 2 * (status == 401)


@pytest.mark.parametrize("query", ["revoke_keys=maybe", "revokeKeys=true", "revoke_keys"])
def test_an_unclear_wish_to_revoke_removes_nobody(team, bob, query):
    expect(team.api.delete(f"/api/members/{bob.pk}?{query}"), 400)
    assert BOB in members(team)


def test_a_key_may_be_among_those_that_it_revokes(team, bob, bobs_keys):
    newest = Api(expect(bobs_keys[0].post("/api/keys", {"name": "Newest", "role": "admin"}), 201)["key"])
    expect(newest.delete(f"/api/members/{bob.pk}?revoke_keys=true"), 204)
    assert (BOB in members(team), answers([newest, *bobs_keys])) == (False, [401] * 3)


def test_keys_in_another_organisation_are_spared(team, outsiders, bob):
    elsewhere = outsiders.organisation.memberships.create(user=bob.user, role="admin")
    client = team.client("admin", "bob")
    client.post(f"/account/switch/{elsewhere.pk}")
    key = Api(client.post("/keys", {"name": "Elsewhere", "role": "admin"}).context["secret"])

    expect(team.api.delete(f"/api/members/{bob.pk}?revoke_keys=true"), 204)
    assert answers([key]) == [200]


def test_a_demotion_tells_of_the_keys_that_outlive_it(team, bob, bobs_keys):
    page = team.client("admin", "cy").post(f"/members/{bob.pk}/role", {"role": "viewer"}, follow=True)
    assert (page.status_code, answers(bobs_keys)) == (200, [200, 200])
    assert "2 API keys" in page.text


@pytest.mark.parametrize(("elsewhere", "destination"), [(False, "/sign-in"), (True, "/conflicts")])
def test_removing_yourself_ends_on_a_page_that_says_so(team, outsiders, bob, elsewhere, destination):
    if elsewhere:
        outsiders.organisation.memberships.create(user=bob.user, role="viewer")

    page = team.client("admin", "bob").post(f"/members/{bob.pk}/remove", follow=True)

    assert (page.status_code, page.request["PATH_INFO"], BOB in members(team)) == (200, destination, False)
    assert "You have left Acme" in page.text


def test_the_only_admin_is_not_offered_removal(team):
    client, path = team.client("admin"), f"/members/{team.member('admin').pk}/remove"
    page = client.get(path)

    assert (page.status_code, "is the only admin" in page.text, 'id="removal"' in page.text) == (200, True, False)
    assert (client.post(path).status_code, members(team)) == (409, ["admin@acme.example"])
