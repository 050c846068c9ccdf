import pytest
from playwright.sync_api import expect

from accounts.services.links import issue_set_up_link
from tests.support.team import PASSWORD, Api, run_checks_now

pytestmark = pytest.mark.slow


def test_an_admin_goes_from_nothing_to_a_reviewed_conflict(open_page):
    page = open_page(issue_set_up_link(), role=None)
    page.get_by_label("Organisation").fill("Fresh")
    page.get_by_label("Email").fill("ada@fresh.example")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Create organisation").click()

    expect(page.get_by_text("Nothing is being checked")).to_be_visible()
    page.get_by_role("button", name="Flag conflicts for review").click()
    expect(page.get_by_role("listitem").filter(has_text="Whole organisation")).to_contain_text("flag_for_review")

    page.get_by_role("link", name="Add a workflow's policy").click()
    page.get_by_role("radio", name="Human in the loop").check()
    page.get_by_label("Workflow", exact=True).fill("launch")
    page.get_by_role("button", name="Save policy").click()
    expect(page.get_by_role("listitem").filter(has_text="launch")).to_contain_text("human_in_loop")

    page.get_by_role("link", name="API keys").click()
    page.get_by_label("Name").fill("agents")
    page.get_by_role("button", name="Create key").click()
    agents = Api(page.get_by_label("New API key").inner_text())
    agents.write("deadline is Friday", workflow="launch")
    run_checks_now()

    page.get_by_role("link", name="Policies").click()
    page.get_by_label("Sentence").fill("deadline is Monday")
    page.get_by_label("Workflow", exact=True).fill("launch")
    page.get_by_role("button", name="Try it").click()
    expect(page.locator("#trial").get_by_role("status")).to_contain_text("held until a reviewer decides")
    agents.write("deadline is Monday", workflow="launch", status=409)

    page.get_by_role("link", name="Members").click()
    page.get_by_label("Email").fill("ray@fresh.example")
    page.get_by_role("button", name="Create link").click()
    invited = open_page(page.get_by_label("One-time link").inner_text(), role=None)
    invited.get_by_label("Choose a password").fill(PASSWORD)
    invited.get_by_role("button", name="Continue").click()
    invited.get_by_role("link", name="Start reviewing").click()
    invited.get_by_role("button", name="Accept").click()
    expect(invited.get_by_text("Nothing needs review")).to_be_visible()
    assert agents.recall() == ["deadline is Monday"]

    page.get_by_role("link", name="Audit log").click()
    page.get_by_role("link", name="Admin changes").click()
    expect(page.get_by_text("ray@fresh.example joined as reviewer")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    assert "policy.set" in download.value.path().read_text()
