"""The settings pages say what is so."""

import pytest

from conflicts.judges.base import UnsupportedLanguage
from tests.scans.support import scan
from tests.support.pages import link_to, text_of
from tests.support.receiver import deliver_due
from tests.support.team import expect
from tests.transfer.conftest import finish, json_lines, upload


@pytest.mark.parametrize(
    ("address", "link"), [("/transfer", "Download"), ("/audit", "Export"), ("/summaries", "Export")]
)
def test_a_download_is_of_the_organisation_that_its_page_shows(team, outsiders, admin, address, link):
    team.api.write("Acme's secret")
    outsiders.api.write("Rival's secret")
    elsewhere = outsiders.organisation.memberships.create(user=team.member("admin").user, role="admin")
    download = link_to(admin.get(address), link)
    admin.post(f"/account/switch/{elsewhere.pk}")

    body = admin.get(download).getvalue().decode()

    assert ("Acme's secret" in body, "Rival's secret" in body) == (True, False)
    assert outsiders.client("admin").get(download).status_code == 403


def test_a_poll_does_not_switch_the_organisation_back(team, outsiders, admin):
    started = scan(team.api, all=True)
    elsewhere = outsiders.organisation.memberships.create(user=team.member("admin").user, role="admin")
    admin.post(f"/account/switch/{elsewhere.pk}")
    assert admin.get(f"/scans/{started['id']}", headers={"X-Organisation": team.organisation.pk.hex}).status_code == 200
    assert admin.session["organisation"] == str(outsiders.organisation.pk)


def test_rolling_back_a_reviewer_does_not_read_as_taking_an_import_back(team, api, admin):
    job = finish(api, upload(api, json_lines("room is 2", "tea is green")))
    row = {"memory": api.list("memories")[0]}
    api.remove(row)
    team.key("reviewer").restore(row)
    api.roll_back(reviewer="reviewer key")
    assert "Roll back…" in text_of(admin.get(f"/transfer/{job['id']}"))


def test_the_overview_warns_of_imports_that_the_judge_cannot_read(api, admin, judge):
    finish(api, upload(api, json_lines("仓库周日营业", "仓库周日不营业")))
    judge.failure = UnsupportedLanguage()
    scan(api, all=True)
    assert "unchecked, because the judge cannot read" in text_of(admin.get("/overview"))

    judge.failure = None
    scan(api, all=True)
    assert "cannot read" not in text_of(admin.get("/overview"))


def test_the_log_of_a_webhook_shows_retries_as_failures_and_stays_live(api, admin, receiver):
    webhook = expect(api.post("/api/webhooks", {"url": receiver.url, "events": ["memory.written"]}), 201)
    receiver.answers(500)
    api.write("room is 2")
    deliver_due()
    page = admin.get(f"/webhooks/{webhook['id']}?status=failed")
    assert ("memory.written retrying" in text_of(page), "data-poll" in page.text) == (True, True)
    assert api.list(f"webhooks/{webhook['id']}/deliveries", status="failed") == []


def test_a_policys_cleared_url_is_not_listed_as_active(api, admin, receiver):
    api.set_policy("human_in_loop", webhook_url=receiver.url)
    api.write("room is 2")
    api.write("room is 6", status=409)
    assert " active" in text_of(admin.get("/webhooks"))
    api.set_policy("human_in_loop")
    page = text_of(admin.get("/webhooks"))
    assert (" active" in page, "not in use" in page) == (False, True)


def test_reloading_a_new_secret_leads_back_and_makes_no_other(api, admin, receiver):
    webhook = expect(api.post("/api/webhooks", {"url": receiver.url, "events": ["memory.written"]}), 201)
    assert "shown only once" in admin.get(f"/webhooks/{webhook['id']}/rotate", follow=True).text
    assert api.list("admin-events")[0]["action"] == "webhook.created"


@pytest.mark.parametrize("one_row_stays", [False, True])
def test_a_rolled_back_import_says_so_everywhere(api, admin, one_row_stays):
    job = finish(api, upload(api, json_lines("room is 2", "tea is green")))
    rollback = link_to(admin.get(f"/transfer/{job['id']}"), "Roll back")
    if one_row_stays:
        api.remove({"memory": api.list("memories")[0]})
    api.roll_back(**{"import": job["decision_id"]})

    page = text_of(admin.get(f"/transfer/{job['id']}"))
    assert ("was taken back" in page, "left alone" in page, "Roll back…" in page) == (True, one_row_stays, False)
    assert "taken back" in text_of(admin.get("/transfer"))
    assert ("Left alone 1" if one_row_stays else "This is rolled back") in text_of(admin.get(rollback))
    assert api.list("admin-events")[0]["summary"] == "Rolled back the import in decision 1."
