from urllib.parse import urlencode

import pytest

from tests.support.pages import fields_of, text_of
from tests.support.team import run_checks_now


def preview(action, *numbers):
    return f"/conflicts/bulk?action={action}" + "".join(f"&numbers={number}" for number in numbers)


def confirm(client, address, page=None):
    return client.post(address, fields_of(page or client.get(address), "Decide "), follow=True)


@pytest.mark.parametrize("policy", ["human_in_loop", "flag_for_review"])
def test_remove_both_removes_every_ticked_memory_and_undoes_as_one(api, reviewer, policy):
    api.set_policy(policy)
    replies = [api.post("/api/memories", {"content": f"mascot is {name}", "agent": "bot"}).json() for name in "ABC"]
    run_checks_now()
    before, numbers = api.statuses(*replies), [conflict["number"] for conflict in api.open_conflicts()]

    result = confirm(reviewer, preview("remove_both", *numbers))
    run_checks_now()

    assert f"Decided {len(numbers)} of {len(numbers)}" in text_of(result)
    assert api.statuses(*replies) == ["removed"] * 3
    api.undo({"decision_id": api.list("decisions", action="bulk")[0]["id"]})
    assert (api.statuses(*replies), len(api.open_conflicts())) == (before, len(numbers))


def test_the_result_survives_a_reload_with_what_it_left_alone(api, reviewer):
    api.flag("a is 1", "a is 2", "b is 1", "b is merge")
    address, _ = confirm(reviewer, preview("recommended", 1, 2)).redirect_chain[-1]
    page = text_of(reviewer.get(address))
    for words in ("Decided 1 of 2", "Undo all", "active → superseded a is 1", "needs someone to write the text"):
        assert words in page


@pytest.mark.parametrize("meanwhile", ["keep_both", "repeat"])
def test_an_old_preview_decides_nothing(api, reviewer, meanwhile):
    api.flag("a is 1", "a is 2", "a is 3")
    address = preview("recommended", 2, 3)
    page = reviewer.get(address)
    if meanwhile == "repeat":
        api.write("a is 1", status=200)
    else:
        api.resolve(api.open_conflicts()[0], "keep_both")

    refusal = text_of(confirm(reviewer, address, page))
    assert ("Nothing was decided" in refusal, f"({meanwhile.replace('_', ' ')} by admin key" in refusal) == (True, True)
    assert len(api.recall()) == 3


def test_ticks_from_before_a_switch_never_decide_the_other_organisations_conflicts(team, outsiders, reviewer):
    for each in (team, outsiders):
        each.api.flag(f"name is {each.organisation.name}", "name is unknown")
    elsewhere = outsiders.organisation.memberships.create(user=team.member("reviewer").user, role="reviewer")
    ticks = fields_of(reviewer.get("/conflicts"), 'id="bulk"') | {"numbers": 1, "action": "remove_both"}
    reviewer.post(f"/account/switch/{elsewhere.pk}")

    address = f"/conflicts/bulk?{urlencode(ticks, doseq=True)}"
    assert "name is Acme" in text_of(reviewer.get(address))
    assert confirm(reviewer, address).status_code == 403
    assert [len(each.api.recall()) for each in (team, outsiders)] == [2, 2]


@pytest.mark.parametrize(
    ("address", "status", "words"),
    [("/conflicts/bulk", 400, "Tick at least one"), (preview("keep_new", 9), 404, "no conflict #9")],
)
def test_a_bad_selection_is_explained(reviewer, address, status, words):
    response = reviewer.get(address)
    assert (response.status_code, words in response.text) == (status, True)
