"""Who gets in through the identity provider, and as whom."""

import time
from datetime import timedelta

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.test import Client
from django.utils import timezone

from accounts.models import Identity, Link, User
from accounts.services import links, passwords
from accounts.services.members import remove_member
from tests.support.database import nothing_changes
from tests.support.environment import settings_from
from tests.support.provider import query_of
from tests.support.stack import free_port
from tests.support.team import PASSWORD, expect

pytestmark = pytest.mark.slow

RAY = "ray@acme.example"


@pytest.fixture(autouse=True)
def with_provider(provider, settings):
    provider.serve(settings)


@pytest.fixture
def sign_on(provider):
    """Goes to the provider and back, and returns the page that it ends on."""

    def sign_on(subject, client=None, start="/sign-on"):
        client = client or Client()
        return client.get(provider.authorise(client.get(start).url, subject), follow=True)

    return sign_on


def invite(team, email=RAY, role="reviewer"):
    return expect(team.api.post("/api/invitations", {"email": email, "role": role}), 201)["url"]


def who(client):
    page = client.get("/account")
    return (page.context["actor"].name, page.context["actor"].organisation.name) if page.status_code == 200 else None


def members(team):
    return {member["email"]: member["role"] for member in team.api.list("members")}


def with_password(email, password=PASSWORD):
    client = Client()
    client.post("/sign-in", {"email": email, "password": password})
    return client


def assert_refused(page, reason):
    assert reason in page.text
    assert who(page.client) is None


@pytest.mark.parametrize(
    "claims",
    [
        {},
        {"email_verified": "true"},
        {"email_verified": None, "xms_edov": True},
        {"email": None, "token": {"email": RAY, "email_verified": True}},
    ],
    ids=str,
)
def test_an_invited_address_joins_on_its_first_sign_in(team, provider, sign_on, claims):
    link = invite(team, role="viewer")
    page = sign_on(provider.add("ray", **{"email": "Ray@Acme.example"} | claims))

    assert "You have joined Acme as viewer." in page.text
    assert (who(page.client), members(team)) == ((RAY, "Acme"), {RAY: "viewer"})
    assert list(Identity.objects.values_list("issuer", "subject")) == [(provider.url, "ray")]
    assert Client().get(link).status_code == 404


@pytest.mark.parametrize(
    ("claims", "reason"),
    [
        ({"email_verified": False}, f"has not verified {RAY}"),
        ({"email_verified": "false"}, f"has not verified {RAY}"),
        ({"email_verified": None}, f"has not verified {RAY}"),
        ({"token": {"email": RAY, "email_verified": False}}, f"has not verified {RAY}"),
        ({"token": {"email": RAY}, "email": None}, f"has not verified {RAY}"),
        ({"email": None}, "gave no email address"),
        ({"email": "\N{KELVIN SIGN}im@acme.example"}, "gave no email address"),
        ({"email": "stranger@acme.example"}, "stranger@acme.example is not a member"),
        ({"token": {"aud": "another-client"}}, "'aud'"),
        ({"token": {"iss": "http://127.0.0.1:1"}}, "'iss'"),
        ({"token": {"nonce": "of another sign-in"}}, "'nonce'"),
        ({"token": {"exp": int(time.time()) - 3600}}, "expired"),
    ],
    ids=lambda value: str(list(value)) if isinstance(value, dict) else "",
)
def test_a_refused_sign_in_names_its_cause_and_changes_nothing(team, provider, sign_on, claims, reason):
    invite(team)
    team.member("admin", "kim")
    with nothing_changes():
        page = sign_on(provider.add("ray", **{"email": RAY} | claims))
    assert reason in " ".join(map(str, page.context["messages"]))
    assert who(page.client) is None


def test_an_unverified_address_does_not_open_a_members_account(team, provider, sign_on):
    team.member("admin", "ray")
    with nothing_changes():
        assert_refused(sign_on(provider.add("eve", RAY, email_verified=False)), "has not verified")


def test_an_expired_invitation_admits_nobody(team, provider, sign_on):
    invite(team)
    Link.objects.update(expires_at=timezone.now())
    assert_refused(sign_on(provider.add("ray", RAY)), "is not a member")


def test_a_code_is_of_use_only_to_the_browser_that_asked_for_it(team, provider):
    team.member("admin", "ray")
    ray, eve = Client(), Client()
    callback = provider.authorise(ray.get("/sign-on").url, provider.add("ray", RAY))

    assert_refused(eve.get(callback, follow=True), "begun in another browser")
    as_her_own = {"code": query_of(callback)["code"], "state": query_of(eve.get("/sign-on").url)["state"]}
    assert_refused(eve.get("/sign-on/callback", as_her_own, follow=True), "refused the code")
    ray.get(callback)
    assert who(ray) == (RAY, "Acme")


def test_each_tab_returns_to_its_own_page_and_never_to_another_site(team, provider):
    team.member("admin", "ray")
    client = Client()
    started = [client.get("/sign-on", {"next": to}).url for to in ("/keys", "/memories?q=tea", "//other.example/")]
    ended = [client.get(provider.authorise(url, provider.add("ray", RAY))).url for url in started]
    assert ended == ["/keys", "/memories?q=tea", "/conflicts"]


def test_a_member_keeps_their_role_and_invitations_but_not_their_password(team, provider, sign_on):
    by_password = team.client("admin", "ray")
    by_password.post("/members", {"email": "new@acme.example", "role": "viewer"})

    page = sign_on(provider.add("ray", RAY))

    assert "Your password no longer works." in page.text
    assert (who(page.client), who(by_password), who(with_password(RAY))) == ((RAY, "Acme"), None, None)
    assert (members(team), len(team.api.list("invitations"))) == ({RAY: "admin"}, 1)
    assert who(sign_on("ray").client) == who(page.client) == (RAY, "Acme")


def test_a_member_joins_another_organisation_only_by_its_link(team, outsiders, provider, sign_on):
    team.member("admin", "ray")
    token = invite(outsiders).rpartition("/")[2]
    assert (who(sign_on(provider.add("ray", RAY)).client), members(outsiders)) == ((RAY, "Acme"), {})
    assert who(sign_on("ray", start=f"/sign-on?invitation={token}").client) == (RAY, "Rival")


def test_a_removed_persons_address_and_session_do_not_haunt_the_next_holder(team, provider, sign_on):
    leaver = team.member("viewer", "ray")
    old_session = sign_on(provider.add("ray", RAY)).client
    remove_member(actor=team.system, member_id=leaver.pk)
    invite(team, "elsewhere@acme.example")
    sign_on(provider.add("ray", "elsewhere@acme.example"))
    invite(team, role="admin")
    assert (who(sign_on(provider.add("next-ray", RAY)).client), who(old_session)) == ((RAY, "Acme"), None)

    team.member("viewer", "gone").delete()
    assert who(sign_on(provider.add("next-ray", "gone@acme.example")).client) == ("gone@acme.example", "Acme")


def test_an_account_follows_its_subject_to_a_new_address(team, provider, sign_on):
    team.member("admin", "ray")
    sign_on(provider.add("ray", RAY))
    reset = invite(team)

    assert who(sign_on(provider.add("ray", "new@acme.example", email_verified=False)).client) == (RAY, "Acme")
    assert who(sign_on(provider.add("ray", "new@acme.example")).client) == ("new@acme.example", "Acme")
    assert members(team) == {"new@acme.example": "admin"}
    assert Client().get(reset).status_code == 404
    assert_refused(sign_on(provider.add("next-ray", RAY)), "is not a member")


def test_a_subject_that_takes_a_members_address_stays_itself(team, outsiders, provider, sign_on):
    team.member("admin", "ray"), team.member("viewer", "eve")
    sign_on(provider.add("eve", "eve@acme.example"))
    token = invite(outsiders).rpartition("/")[2]
    assert who(sign_on(provider.add("eve", RAY), start=f"/sign-on?invitation={token}").client) == (
        "eve@acme.example",
        "Acme",
    )
    assert members(outsiders) == {}


def test_another_subject_gets_an_account_only_with_a_reset_link(team, provider, sign_on):
    team.member("admin", "ray")
    earlier = sign_on(provider.add("ray", RAY)).client
    with nothing_changes():
        assert_refused(sign_on(provider.add("next-ray", RAY)), "with another account at the identity provider")

    reset = invite(team)
    back_door = earlier.post("/members", {"email": "ray@home.example", "role": "admin"}).context["link"]
    assert who(sign_on("next-ray").client) == (RAY, "Acme")
    assert Client().get(back_door).status_code == 404
    assert (who(earlier), who(with_password(RAY)), Client().get(reset).status_code) == (None, None, 404)
    assert_refused(sign_on("ray"), "with another account at the identity provider")


def test_another_organisations_invitation_does_not_hand_an_account_over(team, outsiders, provider, sign_on):
    team.member("admin", "ray")
    sign_on(provider.add("ray", RAY))
    links.invite(actor=outsiders.system, email=RAY)
    assert_refused(sign_on(provider.add("next-ray", RAY)), "with another account at the identity provider")


def test_the_same_subject_at_another_issuer_is_someone_else(team, provider, sign_on):
    user = team.member("admin", "ray").user
    user.identities.create(issuer="https://earlier.example", subject="1")
    assert_refused(sign_on(provider.add("1", "eve@acme.example")), "is not a member")
    assert who(sign_on(provider.add("2", RAY)).client) == (RAY, "Acme")


def test_whoever_set_a_password_for_the_address_does_not_join_with_its_owner(team, outsiders, provider, sign_on):
    squatter = Client()
    squatter.post(invite(outsiders), {"password": PASSWORD})
    assert who(squatter) == (RAY, "Rival")
    token = invite(team).rpartition("/")[2]

    page = sign_on(provider.add("ray", RAY), start=f"/sign-on?invitation={token}")

    assert who(page.client) == (RAY, "Acme")
    assert "Your password no longer works." in page.text
    assert (who(squatter), who(with_password(RAY))) == (None, None)
    assert 'type="password"' not in Client().get(invite(outsiders)).text


def test_a_removed_member_does_not_get_the_account_of_the_next_holder(team, provider, sign_on):
    leaver = team.member("viewer", "ray")
    sign_on(provider.add("ray", RAY))
    remove_member(actor=team.system, member_id=leaver.pk)
    successor = Client()
    successor.post(invite(team, role="admin"), {"password": PASSWORD})
    assert_refused(sign_on(provider.add("ray", "moved@acme.example")), "is not a member")
    assert who(successor) == (RAY, "Acme")


@pytest.mark.parametrize("through", ["change", "link"])
def test_a_password_that_is_dropped_while_it_is_checked_opens_nothing(
    team, outsiders, provider, sign_on, monkeypatch, through
):
    squatter = Client()
    squatter.post(invite(outsiders), {"password": PASSWORD})
    team.organisation.memberships.create(user=User.objects.get(), role="admin")
    path, authenticate = "/account" if through == "change" else invite(outsiders), passwords.authenticate

    def while_the_owner_signs_on(**credentials):
        user = authenticate(**credentials)
        sign_on(provider.add("ray", RAY))
        return user

    monkeypatch.setattr(passwords, "authenticate", while_the_owner_signs_on)
    squatter.post(path, {"present": PASSWORD, "password": PASSWORD})
    assert (who(squatter), User.objects.get().has_usable_password()) == (None, False)


def test_a_link_says_when_it_is_for_someone_else(team, provider, sign_on):
    team.member("admin", "eve")
    token = invite(team).rpartition("/")[2]
    page = sign_on(provider.add("eve", "eve@acme.example"), start=f"/sign-on?invitation={token}")
    assert_refused(page, f"The link is for {RAY}, but you signed in as eve@acme.example.")
    assert query_of(Client().get(page.context["other_account_url"]).url)["prompt"] == "login"


def test_a_removed_member_stays_out_until_invited_again(team, provider, sign_on):
    invite(team)
    session = sign_on(provider.add("ray", RAY)).client
    invite(team)
    expect(team.api.delete(f"/api/members/{team.api.list('members')[0]['id']}"), 204)

    assert who(session) is None
    with nothing_changes():
        assert_refused(sign_on("ray"), "is not a member")
    invite(team, "new@acme.example", "viewer")
    assert who(sign_on(provider.add("ray", "new@acme.example")).client) == ("new@acme.example", "Acme")


def test_an_admin_sees_who_uses_it_and_whom_only_the_operator_can_reset(team, outsiders, provider, sign_on):
    outsiders.organisation.memberships.create(user=team.member("viewer", "ray").user, role="viewer")
    sign_on(provider.add("ray", RAY))
    operators = links.invite(actor=team.system, email=RAY)
    page = team.client("admin").post("/members", {"email": RAY, "reset": "1"}).text
    assert Client().get(operators).status_code == 200
    assert (page.count(">single sign-on<"), "cannot reset" in page, "/join/" in page) == (1, True, False)


def test_the_provider_is_asked_again_after_twelve_hours(team, provider, sign_on):
    team.member("admin", "ray")
    client = sign_on(provider.add("ray", RAY)).client
    client.get("/memories")
    assert timedelta(hours=11) < client.session.get_expiry_date() - timezone.now() <= timedelta(hours=12)


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("OIDC_CLIENT_SECRET", "wrong", "refused TIEBREAK_OIDC_CLIENT_ID or TIEBREAK_OIDC_CLIENT_SECRET"),
        ("OIDC_CLIENT_SECRET", "", "TIEBREAK_OIDC_CLIENT_SECRET is not set"),
        ("OIDC_ISSUER", "{provider}/realm", "answered 404"),
        ("OIDC_ISSUER", "http://127.0.0.1:{closed}", "cannot be reached"),
    ],
)
def test_a_wrong_setting_is_named(team, provider, settings, name, value, reason):
    team.member("admin", "ray")
    client = Client()
    callback = provider.authorise(client.get("/sign-on").url, provider.add("ray", RAY))
    setattr(settings, name, value.format(provider=provider.url, closed=free_port()))
    assert_refused(client.get(callback, follow=True), reason)


class TestWithPasswordsOff:
    @pytest.fixture
    def turn_off(self, provider, settings):
        return lambda: provider.serve(settings, TIEBREAK_PASSWORDS="off")

    def test_no_password_works_and_the_sessions_that_began_with_one_end(self, team, provider, sign_on, turn_off):
        team.member("admin", "ray")
        by_password = with_password(team.member("admin", "kim").user.email)
        by_provider = sign_on(provider.add("ray", RAY)).client
        assert who(by_password)
        turn_off()

        assert (who(by_password), who(by_provider)) == (None, (RAY, "Acme"))
        assert not any('type="password"' in by_provider.get(path).text for path in ("/sign-in", "/account"))
        with nothing_changes():
            for path in ("/sign-in", "/account"):
                reply = by_provider.post(path, {"email": "kim@acme.example", "password": PASSWORD, "present": PASSWORD})
                assert (reply.status_code, "Passwords are turned off" in reply.text) == (403, True)

    def test_an_admins_link_leads_only_to_the_provider(self, team, turn_off):
        turn_off()
        link, client = invite(team), Client()
        assert "<form" not in client.get(link).text
        with nothing_changes():
            reply = client.post(link, {"password": PASSWORD})
        assert (reply.status_code, who(client)) == (403, None)

    @pytest.mark.parametrize("email", [RAY, "newcomer@acme.example"])
    def test_the_operators_link_signs_in_once(self, team, turn_off, email):
        team.member("admin", "ray")
        turn_off()
        link, client = links.invite(actor=team.system, email=email), Client()
        client.get(link)
        assert who(client) is None
        client.post(link)
        assert (who(client), Client().post(link).status_code) == ((email, "Acme"), 404)

    def test_the_way_back_in_costs_a_member_nothing(self, team, turn_off):
        team.client("admin", "ray").post("/members", {"email": "new@acme.example", "role": "viewer"})
        turn_off()
        assert Client().post(links.invite(actor=team.system, email=RAY)).status_code == 302
        assert (User.objects.get().check_password(PASSWORD), len(team.api.list("invitations"))) == (True, 1)

    def test_the_first_admin_needs_no_password(self, db, provider, sign_on, turn_off):
        turn_off()
        client = Client()
        client.post(links.issue_set_up_link(), {"organisation": "Fresh", "email": RAY, "password": PASSWORD})
        assert not User.objects.get().has_usable_password()
        assert who(client) == who(sign_on(provider.add("ray", RAY)).client) == (RAY, "Fresh")


@pytest.mark.parametrize(
    ("variables", "reason"),
    [
        ({"PASSWORDS": "off"}, "nobody can sign in"),
        ({"PASSWORDS": "of"}, "must be on or off"),
        ({"OIDC_ISSUER": "https://id.example"}, "needs both"),
        ({"OIDC_ISSUER": "http://id.example", "OIDC_CLIENT_ID": "x"}, "https://"),
        ({"OIDC_ISSUER": "https://id.example/.well-known/openid-configuration", "OIDC_CLIENT_ID": "x"}, "without"),
    ],
)
def test_settings_that_cannot_work_stop_the_start(variables, reason):
    with pytest.raises(ImproperlyConfigured, match=reason):
        settings_from(**{f"TIEBREAK_{name}": value for name, value in variables.items()})
