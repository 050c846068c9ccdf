from conflicts.services.detection.background_checks import run_due_checks
from conflicts.services.effects.overdue import announce_overdue_reviews
from tests.support.pages import fields_of, link_to, text_of
from tests.support.team import expect
from webhooks.models import Delivery

DAYS = [f"deadline is {day}" for day in ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday")]


def cases(api, **filters):
    return [[memory["content"] for memory in case["memories"]] for case in api.list("cases", **filters)]


def split_off(api, conflict, *writes, status=200):
    body = {"memories": [write["memory"]["id"] for write in writes]}
    return expect(api.post(f"/api/conflicts/{conflict['id']}/split-off", body), status)


def test_five_versions_are_one_case_one_row_and_one_reminder(api, team, receiver, clock):
    api.post("/api/webhooks", {"url": receiver.url, "events": ["memory.review_overdue"]})
    api.flag(*DAYS, "cake is lemon", "cake is carrot")
    assert (len(api.open_conflicts()), cases(api)) == (11, [DAYS, ["cake is lemon", "cake is carrot"]])
    assert cases(api, q="Thursday") == [DAYS]
    assert len(expect(api.get(api.read("cases", limit=1)["next"]), 200)["results"]) == 1

    queue = team.client("reviewer").get("/conflicts")
    assert (queue.text.count("data-row>"), 'id="waiting-count">2<' in queue.text) == (2, True)
    assert "Needs review 2" in text_of(queue)
    assert "5 claims" in text_of(queue)

    for _ in range(2):
        clock.skip(days=30)
        announce_overdue_reviews()
        api.flag(f"deadline is day {clock.ahead.days}")
    assert [delivery.payload["count"] for delivery in Delivery.objects.all()] == [2]


def test_a_long_memory_does_not_join_unrelated_facts(api):
    long = "port is 80; database is 15; owner is Ana"
    api.flag(long, "port is 81", "database is 16", "port is 82")
    assert cases(api) == [[long, "port is 81", "port is 82"], [long, "database is 16"]]


def test_cases_part_and_join_as_decisions_are_made_and_undone(api):
    hub, *_ = api.flag("cake is lemon", "cake is carrot.", "cake is carrot")
    assert len(cases(api)) == 1
    removal = api.remove(hub)
    assert cases(api) == []
    api.undo(removal)
    assert [len(case) for case in cases(api)] == [3]


def test_claims_that_are_split_off_keep_their_own_dispute(api):
    writes = api.flag(*DAYS)
    split = split_off(api, api.open_conflicts()[0], writes[1], writes[3])
    run_due_checks()
    assert cases(api) == [DAYS[::2], DAYS[1::2]]
    assert api.read("scorecard")["overall"]["not_a_conflict"] == 6
    assert "Name some" in split_off(api, api.open_conflicts()[0], writes[1], status=409)["error"]
    api.undo(split)
    assert cases(api) == [DAYS]


def test_splitting_off_releases_a_held_write_only_when_nothing_else_holds_it(api):
    first, second = api.flag(*DAYS[:2])
    api.set_policy("human_in_loop")
    held = api.write(DAYS[2], status=409)
    split_off(api, held["conflicts"][0], first)
    assert api.statuses(held) == ["held"]
    split_off(api, api.open_conflicts()[0], held)
    assert api.statuses(first, second, held) == ["active"] * 3


def test_an_agent_sees_only_its_part_of_a_case(api, team):
    api.flag(DAYS[0], agent="planner")
    api.flag(DAYS[1], agent="diarist", scope="private")
    api.flag(DAYS[2], agent="bot")
    api.flag(*DAYS[:2], user_id="ana")
    assert cases(team.key(agent="bot")) == [[DAYS[0], DAYS[2]]]


def test_two_reviewers_and_j_and_k_move_by_case(api, team):
    api.flag(*DAYS[:3], "cake is lemon", "cake is carrot")
    ada, ben = team.client("reviewer", "ada"), team.client("reviewer", "ben")
    case = ada.get("/conflicts/start", follow=True)
    assert text_of(case).index("3 claims about one fact") < text_of(case).index("Keep old")
    assert "lemon" in text_of(ben.get("/conflicts/start", follow=True))

    ben.get(link_to(ben.get("/conflicts/start", follow=True), "Skip"))
    ben.get(f"/conflicts/{api.open_conflicts()[0]['id']}")
    pair = ada.get(f"/conflicts/{api.open_conflicts()[1]['id']}/next", follow=True)
    assert "lemon" in text_of(pair)
    assert "claims about" not in text_of(pair)
    assert "3 claims" in text_of(ada.get(link_to(pair, "Previous"), follow=True))


def test_the_timeline_says_who_else_stated_a_claim_and_splits_one_off(api, team):
    writes = api.flag(*DAYS[:3])
    api.write(DAYS[2], "planner", status=200)
    browser = team.client("reviewer")
    page = browser.get("/conflicts/start", follow=True)
    assert "bot, and also planner" in text_of(page)

    fields = fields_of(page, 'id="decision"') | {"split_off": writes[0]["memory"]["id"]}
    rest = browser.post(page.request["PATH_INFO"], fields, follow=True)
    assert (cases(api), "Tuesday or Wednesday" in text_of(rest)) == ([DAYS[1:3]], True)
    refused = team.client("reviewer", "ben").post(page.request["PATH_INFO"], fields)
    assert "reviewer@acme.example has marked #1 as not a conflict" in text_of(refused)
    assert link_to(refused, "what is left") == rest.request["PATH_INFO"]


def test_a_bulk_action_takes_the_whole_case(api, team):
    writes = api.flag(*DAYS)
    browser = team.client("reviewer")
    preview = browser.get("/conflicts/bulk", {"numbers": 1, "action": "keep_new"})
    assert "4 of 4 conflicts" in text_of(preview)
    assert "6 more close by themselves" in text_of(preview)
    browser.post("/conflicts/bulk", fields_of(preview, 'name="stamp"'))
    assert api.statuses(*writes) == ["superseded"] * 4 + ["active"]


def test_a_claim_that_joins_a_case_on_screen_adds_no_row(api, team):
    api.flag(*DAYS[:3], "cake is lemon", "cake is carrot")
    arrivals = team.client("reviewer").get("/conflicts/arrivals", {"loaded": 1, "seen": 1, "open": "1"}).text
    assert (arrivals.count("conflict arrival"), arrivals.count("data-row>"), "3 claims" in arrivals) == (1, 2, True)


def test_a_case_too_large_to_list_still_shows_every_claim(api, team, monkeypatch):
    monkeypatch.setattr("conflicts.services.review.queue.MAX_SHOWN", 4)
    writes = api.flag(*DAYS)
    browser = team.client("reviewer")
    page = browser.get("/conflicts/start", follow=True)
    assert "5 claims" in text_of(page)
    browser.post(page.request["PATH_INFO"], fields_of(page, 'id="decision"') | {"split_off": writes[2]["memory"]["id"]})
    assert cases(api) == [DAYS[:2] + DAYS[3:]]


def test_after_one_pair_the_reviewer_stays_with_the_case(api, team):
    api.flag(*DAYS[:3], "cake is lemon", "cake is carrot")
    browser = team.client("reviewer")
    page = browser.get("/conflicts/start", follow=True)
    fields = fields_of(page, 'id="decision"') | {"action": "keep_new"}
    assert "Tuesday or Wednesday" in text_of(browser.post(page.request["PATH_INFO"], fields, follow=True))


def test_a_write_that_is_held_over_two_facts_is_not_recommended_in_either_case(api, team):
    api.flag("port is 79", "port is 80", "database is 15")
    api.set_policy("human_in_loop")
    api.write("port is 81; database is 16", status=409)
    page = team.client("reviewer").get(api.list("cases")[0]["review_url"])
    assert ("also held over another fact" in text_of(page), 'data-key="Enter"' in page.text) == (True, False)
