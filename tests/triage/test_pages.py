import pytest

from tests.support.pages import fields_of, link_to, text_of

NEW = "/policies/rules/new"
FORM = {"name": "Ours", "then": "keep_new", "spot_check_percent": "5"}


@pytest.fixture
def admin(team):
    return team.client("admin")


def test_each_starter_takes_one_click_and_the_holds_go_first(api, admin):
    for words in ("own updates", "Hold a guess", "cannot read", "three days"):
        admin.post(NEW, fields_of(admin.get("/policies"), f"{words}"))
    assert [(rule["when"], rule["then"], rule["after_hours"]) for rule in api.list("triage-rules")] == [
        ({"unsupported": True}, "hold", None),
        ({"weaker": True}, "hold", None),
        ({"same_agent": True}, "keep_new", None),
        ({"weaker": False}, "keep_new", 72),
    ]
    page = admin.get("/policies")
    assert "When an agent updates its own memory, keep the new one." in text_of(page)
    assert "Starter rules" not in page.text


def test_the_form_backtests_what_it_holds_and_saves_nothing_until_asked(api, admin, own_update):
    api.resolve(own_update(), "keep_old")
    draft = FORM | {"deed": "own", "weaker": "False", "name": ""}
    text = text_of(admin.post(NEW, draft | {"backtest": ""}))
    assert "When an agent updates its own memory, and the new memory is no weaker, keep the new one." in text
    assert "chose the same in 0 of 1" in text
    assert "This field is required" in text_of(admin.post(NEW, draft))
    assert "can only be held" in text_of(admin.post(NEW, FORM | {"deed": "unreadable"}))
    assert api.list("triage-rules") == []


def test_a_stale_form_does_not_overwrite_a_rule(api, admin):
    path = f"/policies/rules/{api.add_rule('keep_new')['id']}"
    version = fields_of(admin.get(path), 'id="rule"')["version"]
    admin.post(path, FORM | {"then": "keep_both", "version": version})
    assert "has changed since" in text_of(admin.post(path, FORM | {"version": version}))
    assert [rule["then"] for rule in api.list("triage-rules")] == ["keep_both"]


def test_rules_move_past_their_neighbours(api, admin):
    ids = [
        api.add_rule("review", name=name, position=place)["id"] for name, place in zip("abc", (1, 10, 11), strict=True)
    ]
    for rule, direction, order in [(0, "down", "bac"), (0, "down", "bca"), (0, "down", "bca"), (2, "up", "cba")]:
        admin.post(f"/policies/rules/{ids[rule]}/move", {direction: ""})
        assert "".join(rule["name"] for rule in api.list("triage-rules")) == order


def test_pages_name_the_rule_or_the_policy(api, admin):
    *_, by_policy = api.clash()
    api.add_rule("hold", name="Guesses", weaker=True)
    trial = admin.post("/policies", {"content": "deadline is Sunday", "agent": "x", "provenance": "inferred"})
    assert "Under the rule “Guesses” this write would be held" in text_of(trial)
    held = api.write("deadline is Sunday", status=409, provenance="inferred")
    assert "Held by the rule “Guesses”" in text_of(admin.get(f"/conflicts/{held['conflicts'][0]['id']}"))
    assert "Held under the policy “Human in the loop”" in text_of(admin.get(f"/conflicts/{by_policy['id']}"))
    assert "under the rule Guesses" in text_of(admin.get(f"/memories/{held['memory']['id']}"))


def test_a_reviewer_goes_through_the_spot_checks_and_only_admins_hear_of_the_pause(api, team, admin, own_update):
    api.add_rule("keep_new", name="Own", spot_check_share=1)
    for _ in range(3):
        own_update()
    reviewer = team.client("reviewer")
    checks = reviewer.get(link_to(reviewer.get("/conflicts"), "Spot checks"))
    page = reviewer.get(link_to(checks, "Start checking"), follow=True)
    for _ in range(3):
        assert "The rule Own chose keep new" in text_of(page)
        fields = fields_of(page, 'id="spot-check"') | {"agreed": "no"}
        page = reviewer.post(f"{page.request['PATH_INFO']}?tab=checks", fields, follow=True)
    assert "No spot check is waiting" in text_of(page)
    assert "paused itself" not in text_of(page)
    for path in ("/conflicts", "/overview", "/policies"):
        assert "paused itself" in text_of(admin.get(path))
