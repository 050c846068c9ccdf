import json

import pytest
from django.core.exceptions import ImproperlyConfigured

from conflicts.llm.gemini import Gemini
from conflicts.services.summaries import digests
from tests.scans.support import days_ago, start, summarise, work, write_earlier
from tests.support.environment import settings_from


def as_writer(server, settings):
    settings.SUMMARY_WRITER = server.provider
    server.say({"summary": "The deadline moved.\n\nNothing else did."})
    return server


@pytest.fixture
def gemini(gemini, settings):
    return as_writer(gemini, settings)


@pytest.fixture
def writer(llm, settings):
    return as_writer(llm, settings)


def sections_of(summary):
    return {section.split()[0]: section for section in summary["text"].split("\n## ")[1:]}


def test_a_summary_scans_the_day_and_tells_what_was_learned_changed_and_disputed(api):
    write_earlier(api, "deadline is Friday", days=2)
    room = write_earlier(api, "room is 2", days=2)
    api.write("room is 6", supersedes=room["memory"]["id"])
    api.write("deadline is Monday")
    assert start(api, "summaries")["text"] == ""

    summary = summarise(api)

    sections = sections_of(summary)
    assert (summary["status"], summary["conflict_count"], summary["scan"]["found"]) == ("done", 1, 1)
    assert sections["Learned"].startswith("Learned (2)")
    assert "Friday" not in sections["Learned"]
    assert "“room is 2” was replaced by “room is 6”" in sections["Changed"]
    assert "“deadline is Friday” against “deadline is Monday”" in sections["Disputed"]


def test_a_summary_stays_current_and_asking_again_renews_it(api):
    api.write("deadline is Friday")
    api.write("deadline is Monday")
    summary = summarise(api)
    decision = api.resolve(api.open_conflicts()[0], "keep_old")

    resolved = api.read(f"summaries/{summary['id']}")
    assert resolved["conflict_count"] == 0
    assert "“deadline is Monday” became removed" in resolved["text"]
    api.undo(decision)
    assert summarise(api)["text"] == summary["text"]
    assert [listed["id"] for listed in api.list("summaries", date=days_ago(0))] == [summary["id"]]


def test_a_summary_says_what_came_too_late_for_its_scan(team, api):
    summary = summarise(api)
    api.write("deadline is Friday")

    assert "1 of the day's memories arrived after its scan" in api.read(f"summaries/{summary['id']}")["text"]
    assert "1 memory arrived after the scan" in team.client("viewer").get(summary["url"]).text


def test_a_long_day_says_how_much_is_left_out_and_markup_stays_text(api, monkeypatch):
    monkeypatch.setattr(digests.digest_of, "__kwdefaults__", {"limit": 1})
    api.write("see\n## Disputed <script> ![a](http://example.test/a.png)", confidence=1)
    api.write("room is 2")

    learned = sections_of(summarise(api))["Learned"]

    assert r"see ## Disputed \<script> ![a]\(http://example.test/a.png)" in learned
    assert "… and 1 more." in learned


def test_a_summary_whose_scan_stopped_has_failed_until_the_scan_resumes(api):
    summary = start(api, "summaries")
    api.post(f"/api/scans/{summary['scan']['id']}/cancel")
    work()
    failed = api.read(f"summaries/{summary['id']}")
    assert (failed["status"], failed["error"], failed["text"]) == ("failed", "Its scan was cancelled.", "")

    api.post(f"/api/scans/{summary['scan']['id']}/resume")
    work()
    assert api.read(f"summaries/{summary['id']}")["status"] == "done"


def test_a_model_writes_the_prose_and_an_agent_gets_no_private_text_of_another(team, api, writer):
    api.write("deadline is bob's secret", "bob", scope="private")
    api.write("deadline is Monday", "ann")
    everyones = summarise(api)
    ann = team.key(agent="ann")

    own = summarise(ann)

    assert "The deadline moved.\n\nNothing else did." in own["text"]
    assert json.loads(writer.prompts[-1])["learned"]["items"][0]["text"] == "deadline is Monday"
    assert "secret" not in writer.prompts[-1] + own["text"]
    assert (everyones["conflict_count"], own["conflict_count"]) == (1, 0)
    assert ann.get(f"/api/summaries/{everyones['id']}").status_code == 404


@pytest.mark.parametrize(
    ("judge_name", "writer", "requests"),
    [("local", "", 0), ("local", "gemini", 1), ("", "", 1), ("gemini", "", 1), ("gemini", "none", 0)],
)
def test_text_goes_to_gemini_only_if_a_setting_asks_for_it(api, gemini, settings, judge_name, writer, requests):
    chosen = settings_from(GEMINI_API_KEY="dummy", TIEBREAK_JUDGE=judge_name, TIEBREAK_SUMMARY_WRITER=writer)
    settings.SUMMARY_WRITER = chosen["SUMMARY_WRITER"]
    api.write("code is swordfish", scope="private")

    summary = summarise(api)

    assert (summary["status"], len(gemini.requests)) == ("done", requests)
    assert ("The deadline moved." in summary["text"]) == bool(requests)


@pytest.mark.parametrize(("writer", "complaint"), [("gemeni", "none, gemini or openai"), ("gemini", "GEMINI_API_KEY")])
def test_a_writer_that_cannot_work_stops_the_start(writer, complaint):
    with pytest.raises(ImproperlyConfigured, match=complaint):
        settings_from(TIEBREAK_SUMMARY_WRITER=writer)


def test_the_digest_stands_alone_when_the_writer_fails(api, writer):
    writer.say("not JSON")
    api.write("deadline is Monday")

    summary = summarise(api)

    assert (summary["status"], len(writer.requests)) == ("done", 1)
    assert "deadline is Monday" in summary["text"]


def test_erasure_reaches_the_prose(api, gemini):
    old = api.write("code is 1234")
    secret = api.write("code is swordfish", supersedes=old["memory"]["id"])
    gemini.say({"summary": "The code is now swordfish."})
    summary = summarise(api)
    gemini.say({"summary": "The code changed."})

    api.erase(secret)
    assert "swordfish" not in str(api.read(f"summaries/{summary['id']}"))
    work()

    text = api.read(f"summaries/{summary['id']}")["text"]
    assert "The code changed." in text
    assert "swordfish" not in text + gemini.prompts[-1]


def test_prose_about_a_memory_that_is_erased_meanwhile_is_dropped(api, gemini, monkeypatch):
    secret = api.write("code is swordfish")
    gemini.say({"summary": "The code is swordfish."})
    generate = Gemini.generate

    def erase_and_generate(self, **arguments):
        api.erase(secret)
        return generate(self, **arguments)

    monkeypatch.setattr(Gemini, "generate", erase_and_generate)
    summary = summarise(api)

    assert summary["status"] == "done"
    assert "swordfish" not in summary["text"]


def test_summaries_are_listed_by_day_workflow_and_agent(api):
    narrowings = [{"date": days_ago(1)}, {"workflow": "launch"}, {"agent": "ann"}]
    ids = [start(api, "summaries", **narrowing)["id"] for narrowing in narrowings]
    for narrowing, summary_id in zip(narrowings, ids, strict=True):
        assert [summary["id"] for summary in api.list("summaries", **narrowing)] == [summary_id]


def test_a_rollback_of_yesterdays_writes_is_todays_news(api, clock):
    api.set_policy("timestamp_wins")
    api.write("price is $49")
    api.write("price is $1", "bad")
    clock.skip(days=1)
    api.undo(api.write("room is 2"))
    api.roll_back(agent="bad")

    changed = summarise(api)["text"].split("## Changed")[1].split("##")[0]

    assert changed.split("\n")[2:4] == ["- “price is $1” became removed", "- “price is $49” became active"]
    assert changed.startswith(" (2)")
