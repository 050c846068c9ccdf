"""What the API and webhooks say of a partial conflict."""

import json

from memory_project import doctor
from tests.support.team import expect
from webhooks.models import Delivery, Event

MORE, LESS = "home is Leeds; diet is vegan", "home is York"


def advice(api):
    [conflict] = api.open_conflicts()
    return [conflict[name] for name in ("recommendation", "partial", "merge_text", "merge_needs_editing")]


def test_the_spans_reach_replies_and_webhooks_until_a_side_is_erased(api, receiver):
    expect(api.post("/api/webhooks", {"url": receiver.url, "events": Event.values}), 201)
    api.set_policy("human_in_loop")
    first, text = api.write(MORE), "car is red;home is York"
    [foreseen], [conflict] = api.check(text)["conflicts"], api.write(text, status=409)["conflicts"]
    for found in (foreseen, conflict):
        assert (found["partial"], found["old_span"], found["new_span"]) == (True, "home is Leeds", LESS)
    [pair], [rival] = (
        Delivery.objects.get(event=event).payload["conflicts"]
        for event in (Event.CONFLICT_OPENED, Event.CONFLICT_BLOCKED)
    )
    assert (pair["partial"], pair["oldSpan"], pair["newSpan"]) == (True, "home is Leeds", LESS)
    assert (rival["partial"], rival["span"], rival["blockedSpan"]) == (True, "home is Leeds", LESS)

    api.erase(first)

    assert "Leeds" not in json.dumps([api.list("conflicts"), *Delivery.objects.values_list("payload")])
    assert [found for found in doctor.examine() if found.offenders] == []


def test_a_repeat_that_changes_the_loser_changes_the_advice(api):
    api.flag(MORE, LESS)
    assert advice(api) == ["merge", True, "diet is vegan; home is York", False]
    api.write(MORE, status=200)
    assert advice(api) == ["keep_old", False, "", True]


def test_a_repeat_never_turns_the_advice_against_undisputed_facts(api):
    api.flag(LESS, MORE)
    assert advice(api) == ["keep_new", False, "", False]
    api.write(LESS, status=200)
    assert advice(api) == ["merge", True, "", True]


def test_a_passing_change_is_not_merged_into_a_lasting_memory(api):
    api.write(MORE)
    api.flag(LESS, valid_to="2999-01-01T00:00:00Z")
    assert advice(api)[:2] == ["keep_both", True]


def test_following_advice_in_bulk_neither_merges_nor_drops_a_fellow_rivals_facts(api):
    api.set_policy("human_in_loop")
    api.write(MORE)
    api.write("car is red")
    ids = [conflict["id"] for conflict in api.write("home is York; car is blue", status=409)["conflicts"]]
    report = expect(api.post("/api/conflicts/bulk", {"ids": ids, "action": "recommended"}), 200)
    assert ["to merge" in item["error"] for item in report["results"]] == [True, True]
    assert api.recall() == ["car is red", MORE]


def test_one_pairs_merge_does_not_replace_a_fellow_rival_that_says_more(api):
    api.set_policy("human_in_loop")
    api.write(MORE)
    api.write("car is red; pet is cat")
    conflict, _ = api.write("home is York; car is blue", status=409)["conflicts"]
    choice = {"action": "manual", "manual_content": conflict["merge_text"]}
    assert "Add their facts" in str(expect(api.post(f"/api/conflicts/{conflict['id']}/resolve", choice), 400))
    assert len(api.recall()) == 2


def test_advice_to_remove_both_spares_undisputed_facts(api, alter_findings):
    alter_findings(recommendation="remove_both")
    api.flag(LESS, MORE)
    assert advice(api)[:2] == ["merge", True]
