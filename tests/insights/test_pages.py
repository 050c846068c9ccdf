import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memories.models import Decision

BAD_BOT = "/rollback?agent=bad-bot"


@pytest.fixture
def admin(team):
    return team.client("admin")


def confirm(client, preview, **fields):
    return client.post(BAD_BOT, {"token": preview.context["preview"].token, **fields}, follow=True)


def test_an_admin_previews_confirms_and_undoes_a_rollback(api, admin, overwritten):
    assert '<option value="bad-bot">' in admin.get("/names?agent=bad").text
    preview = admin.get(BAD_BOT)
    assert preview.text.count("superseded → active") == preview.text.count("active → removed") == 3
    assert "owner is right" in preview.text

    done = confirm(admin, preview, note="Deploy <81>")
    assert api.statuses(*overwritten[0]) == ["active"] * 3
    assert all(text in done.text for text in ("Rolled back 3 decisions", "Deploy &lt;81&gt;", "This is rolled back"))
    assert "Rolled back the agent bad-bot" in admin.get("/audit/admin").text

    admin.post(f"/decisions/{done.context['earlier'][0].pk}/undo", {"stay": ""})
    assert api.statuses(*overwritten[1]) == ["active"] * 3


def test_a_stale_preview_is_shown_afresh_with_the_note_kept(api, admin, overwritten):
    preview = admin.get(BAD_BOT)
    api.write("deadline is fixed", "good-bot")
    refused = confirm(admin, preview, note="Deploy 81")
    assert "changed since the preview" in refused.text
    assert 'value="Deploy 81"' in refused.text
    assert "is blocked by decision 7" in admin.get(f"{BAD_BOT}&show=left").text
    assert api.statuses(*overwritten[0]) == ["superseded"] * 3


def test_the_page_rolls_nothing_back_without_a_preview(api, admin, overwritten):
    assert "Preview the rollback first" in admin.post(BAD_BOT).text
    assert api.statuses(*overwritten[1]) == ["active"] * 3


def test_the_window_runs_to_the_end_of_its_last_minute(admin, overwritten):
    minute = f"{Decision.objects.latest('number').created_at:%Y-%m-%dT%H:%M}"
    assert len(admin.get(f"{BAD_BOT}&until={minute}").context["preview"].reverted) == 3


def test_a_link_to_an_import_previews_it(admin, log_import):
    parent, _ = log_import(["a is <b>1</b>"])
    page = admin.get(f"/rollback?import={parent.pk}")
    assert "a is &lt;b&gt;1&lt;/b&gt;" in page.text
    assert f'value="{parent.pk}" selected' in page.text


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("agent=", "required"),
        ("agent=a&since=2026-02-30T10:00", "Give a real time"),
        ("agent=a&since=2026-02-02T10:00&until=2026-02-01T10:00", "ends before it starts"),
        ("agent=a&since=0001-01-01T00:00%2B14:00", "Give a real time"),
        ("agent=a&until=9999-12-31T23:59-14:00", "Give a real time"),
        ("import=latest", "valid UUID"),
    ],
)
def test_a_bad_selection_is_explained_on_the_form(admin, query, message):
    assert message in admin.get(f"/rollback?{query}").text


@pytest.mark.parametrize("show", ["memories", "decisions", "left"])
def test_a_longer_preview_takes_no_more_queries(api, admin, show):
    def queries_after(*subjects):
        for subject in subjects:
            for value, agent in [("wrong", "bad-bot"), ("fixed", "good-bot"), ("worse", "bad-bot")]:
                api.write(f"{subject} is {value}", agent)
        with CaptureQueriesContext(connection) as captured:
            assert len(admin.get(f"{BAD_BOT}&show={show}").context["page"]) >= len(subjects)
        return len(captured)

    api.set_policy("timestamp_wins")
    assert queries_after("deadline") == queries_after("owner", "budget")


def test_a_reviewer_reaches_neither_rollback_nor_the_backtest(team):
    reviewer = team.client("reviewer")
    assert reviewer.get(BAD_BOT).status_code == 403
    assert reviewer.post("/policies/backtest", {"rule": "ignore"}).status_code == 403


def test_without_javascript_a_backtest_is_a_page_from_which_the_policy_is_saved(api, admin):
    *_, conflict = api.clash(workflow="sales")
    api.resolve(conflict, "keep_old")
    assert 'formaction="/policies/backtest"' in admin.get("/policies/edit?workflow=sales").text

    page = admin.post("/policies/backtest", {"workflow": "sales", "rule": "timestamp_wins"}).text

    assert all(text in page for text in ("Too little history", "reviewers 1 time", f"/conflicts/{conflict['id']}"))
    assert 'action="/policies/edit?workflow=sales"' in page
    assert 'name="rule" value="timestamp_wins"' in page
    assert [policy["policy"] for policy in api.list("policies")] == ["human_in_loop"]


def test_with_htmx_a_backtest_is_a_fragment(admin):
    fragment = admin.post("/policies/backtest", {"rule": "planner_wins"}, headers={"HX-Request": "true"}).text
    assert fragment.startswith("<section")
    assert "No conflicts of high severity" in fragment


def test_a_viewer_reads_the_scorecard_and_its_export(api, team):
    viewer = team.client("viewer")
    assert "No reviews yet" in viewer.get("/scorecard").text
    api.resolve(api.clash(workflow="<i>sales</i>")[2], "keep_new")
    page = viewer.get("/scorecard").text
    assert all(text in page for text in ("100%", "scripted (1)", "&lt;i&gt;sales"))
    assert b"deadline is Monday" in b"".join(viewer.get("/scorecard/pairs").streaming_content)
