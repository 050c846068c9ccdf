import time

import pytest
from playwright.sync_api import expect

from tests.support.provider import query_of

pytestmark = pytest.mark.slow

RAY = "ray@acme.example"
CONTINUE = "Continue with single sign-on"


@pytest.fixture(autouse=True)
def invited(site, provider, settings, team):
    provider.serve(settings, TIEBREAK_PASSWORDS="off")
    return team.api.post("/api/invitations", {"email": RAY, "role": "reviewer"}).json()["url"]


def sign_on(page, subject, button=CONTINUE):
    page.get_by_role("link", name=button).click()
    page.get_by_placeholder("sub").fill(subject)
    page.get_by_role("button", name="Authorize").click()


@pytest.mark.parametrize("script", [True, False])
def test_an_invited_person_joins_reviews_and_stays_out_once_removed(team, provider, open_page, invited, script):
    conflict = team.api.clash()[2]
    page = open_page(invited, role=None, java_script_enabled=script)
    sign_on(page, provider.add("ray", RAY))
    expect(page.get_by_text("You have joined Acme as reviewer.")).to_be_visible()
    page.get_by_role("link", name="Start reviewing").click()
    page.get_by_role("button", name="Accept").click()
    expect(page.get_by_text("Nothing needs review")).to_be_visible()
    assert team.api.read(f"conflicts/{conflict['id']}")["status"] == "resolved"

    team.api.delete(f"/api/members/{team.api.list('members')[0]['id']}")
    page.reload()
    page.get_by_role("link", name="Go to the queue").click()
    page.get_by_role("link", name=CONTINUE).click()
    expect(page.get_by_role("alert")).to_contain_text(f"{RAY} is not a member")


@pytest.mark.parametrize(
    ("claims", "reason"),
    [
        ({"token": {"aud": "another-client"}}, "'aud'"),
        ({"token": {"exp": int(time.time()) - 3600}}, "expired"),
        ({"email_verified": False}, f"has not verified {RAY}"),
    ],
    ids=["wrong audience", "expired token", "unverified address"],
)
def test_a_bad_token_is_refused_and_a_good_one_then_reaches_the_page(team, provider, open_page, claims, reason):
    page = open_page("/memories", role=None)
    sign_on(page, provider.add("ray", RAY, **claims))
    expect(page.get_by_role("alert")).to_contain_text(reason)
    assert team.api.list("members") == []

    provider.add("ray", RAY)
    page.get_by_role("link", name=CONTINUE).click()
    expect(page.get_by_role("heading", name="Memories", exact=True)).to_be_visible()


def test_a_code_cannot_be_replayed(provider, open_page):
    page = open_page("/sign-in", role=None)
    with page.expect_request("**/sign-on/callback?*") as callback:
        sign_on(page, provider.add("ray", RAY))
    page.get_by_text("Acme", exact=True).click()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()

    page.goto(callback.value.url)
    expect(page.get_by_role("alert")).to_contain_text("was already used")

    page.context.clear_cookies(name="_session")  # Or the provider would answer at once, with a new code.
    with page.expect_request("**/auth?*") as asked:
        page.goto("/sign-on")
    page.goto(
        f"/sign-on/callback?code={query_of(callback.value.url)['code']}&state={query_of(asked.value.url)['state']}"
    )
    expect(page.get_by_role("alert")).to_contain_text("refused the code")
    page.goto("/memories")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_a_person_who_declines_can_use_another_account(provider, open_page):
    page = open_page("/sign-on", role=None)
    page.get_by_role("button", name="Deny").click()
    expect(page.get_by_role("alert")).to_contain_text("did not let you in")
    sign_on(page, provider.add("ray", RAY), button="Use another account")
    expect(page.get_by_text("You have joined Acme")).to_be_visible()


def test_signing_out_works_from_an_older_tab(provider, open_page):
    older = open_page("/sign-in", role=None)
    sign_on(older, provider.add("ray", RAY))
    older.get_by_text("Acme", exact=True).click()
    newer = older.context.new_page()
    newer.goto("/sign-on")
    expect(newer.get_by_text("Acme", exact=True)).to_be_visible()

    older.get_by_role("button", name="Sign out").click()
    expect(older.get_by_role("heading", name="Sign in")).to_be_visible()
    newer.reload()
    expect(newer.get_by_role("heading", name="Sign in")).to_be_visible()
