import pytest
from playwright.sync_api import expect

from tests.support.team import Api

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("script", [True, False])
def test_an_admin_removes_a_member_with_his_keys_and_then_leaves(team, open_page, script):
    team.member("admin", "cy")
    key = Api(team.client("admin", "bob").post("/keys", {"name": "Nightly job", "role": "admin"}).context["secret"])
    page = open_page("/members", name="ada", java_script_enabled=script)

    page.get_by_role("link", name="Remove bob@acme.example").click()
    expect(page.get_by_text("Nightly job")).to_be_visible()
    page.get_by_role("button", name="Remove and revoke 1 key").click()
    expect(page.get_by_text("Removed bob@acme.example and revoked their keys.")).to_be_visible()
    assert key.get("/api/keys").status_code == 401

    page.get_by_role("link", name="Remove ada@acme.example").click()
    page.get_by_role("button", name="Remove the member").click()
    expect(page.get_by_text("You have left Acme.")).to_be_visible()
    assert [member["email"] for member in team.api.list("members")] == ["cy@acme.example"]
