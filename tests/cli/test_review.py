import typer

from memory_project.cli import display

HOSTILE = "[bold red]x[/] [/nope] :smile: \x1b]104\x07\x1b[2J\u202e"


def flag(api, *subjects):
    """An open conflict about each subject, and the replies to its two writes."""
    return [api.flag(f"{subject} is old", f"{subject} is new") for subject in subjects]


def test_the_walk_applies_each_of_the_five_actions(tiebreak, api):
    pairs = flag(api, "a", "b", "c", "d", "e", "f", "g", "h")

    output = tiebreak("conflicts", typing="7\n1\n2\n3\n4\n5\ne is settled\nnonsense\ndecision\na\nx\n\n")

    assert [api.statuses(*pair) for pair in pairs] == [
        ["active", "removed"],
        ["superseded", "active"],
        ["active", "active"],
        ["removed", "removed"],
        ["superseded", "superseded"],
        ["superseded", "active"],
        ["active", "active"],
        ["active", "active"],
    ]
    assert [memory["content"] for memory in api.list("memories", type="decision")] == ["e is settled"]
    dismissed = [each for each in api.list("conflicts", status="resolved") if each["resolution"]["not_a_conflict"]]
    assert [each["old"]["content"] for each in dismissed] == ["g is old"]
    assert [each["old"]["content"] for each in api.open_conflicts()] == ["h is old"]
    assert "Type one of 1, 2, 3, 4, 5" in output
    assert "Resolved 7 of 8 conflicts" in output


def test_the_walk_shows_both_sides_and_the_recommendation_even_in_80_columns(tiebreak, api, monkeypatch):
    monkeypatch.setattr(display.console, "_width", 80)
    old, new = (reply["memory"] for reply in api.flag("db is Postgres", "db is Mongo", source="claude_code"))

    lines = tiebreak("conflicts", typing="q\n").splitlines()

    for left, right in (("A (old)", "B (new)"), (old["content"], new["content"]), (old["id"], new["id"])):
        assert any(right in line.partition(left)[2] for line in lines), "\n".join(lines)
    for expected in ("high contradiction: Postgres or Mongo", "source claude_code", "Recommended: Keep B (new)"):
        assert any(expected in line for line in lines)
    assert any(display.moment(old["created_at"]) in line for line in lines)


def test_the_walk_undoes_goes_back_and_keeps_its_decisions_when_input_ends(tiebreak, api):
    first, second = flag(api, "a", "b")
    too_long = "x" * 10_001

    output = tiebreak("conflicts", typing=f"4\nu\n5\n{too_long}\n\n\n2\n")

    assert "manual_content:" in output
    assert api.statuses(*first, *second) == ["superseded", "active", "active", "active"]
    assert "Resolved 1 of 2 conflicts" in output


def test_a_held_write_comes_first_and_is_one_review_however_many_it_clashes_with(tiebreak, api):
    flag(api, "earlier")
    api.write("room is 2")
    api.write("time is noon")
    api.set_policy("human_in_loop")
    held = api.write("room is 6; time is dusk", workflow="launch", status=409)

    output = tiebreak("conflicts", typing="2\nq\n")

    before_asking = output.partition("Choose")[0]
    for expected in ("room is 2", "time is noon", "your choice applies to it too", "takes the wider reach"):
        assert expected in before_asking
    assert "Conflict 2 of 3 needs no decision now" in output
    assert api.statuses(held) == ["active"]


def test_the_walk_says_who_was_quicker_and_moves_on(tiebreak, team, api, monkeypatch):
    [pair] = flag(api, "a")

    def answer_too_late(*args, **options):
        team.key("reviewer").resolve(api.open_conflicts()[0], "keep_old")
        return "2"

    monkeypatch.setattr(typer, "prompt", answer_too_late)
    assert "reviewer key already chose keep_old" in tiebreak("conflicts")
    assert api.statuses(*pair) == ["active", "removed"]


def test_the_list_is_filtered_puts_the_serious_first_and_resolves_nothing(tiebreak, api):
    api.flag("a is old", "a is maybe new", agent="ada")
    [(_, new)] = flag(api, "b")
    today = new["memory"]["created_at"][:10]

    def listed(options):
        return [conflict["old"]["content"] for conflict in tiebreak.json(f"conflicts {options}")["results"]]

    assert listed(f"--date {today}") == ["b is old", "a is old"]
    assert listed("--limit 1") == listed("--severity high") == ["b is old"]
    assert listed("--agent ada") == ["a is old"]
    assert "No open conflicts on 2026-05-08 for the workflow x" in tiebreak("conflicts --date 2026-05-08 -w x")
    output = tiebreak("conflicts --list")
    assert "2 open conflicts" in output
    assert all(each["id"] in output and each["new"]["content"] in output for each in api.open_conflicts())


def test_a_script_resolves_and_undoes(tiebreak, api):
    [pair] = flag(api, "a")
    [conflict] = api.open_conflicts()
    assert "--content" in tiebreak("resolve", conflict["id"], "manual", code=2)

    reply = tiebreak.json("resolve", conflict["id"], "manual", "--content", "a is both", "--note", "Asked Ada")
    assert (api.recall(), reply["resolution"]["note"]) == (["a is both"], "Asked Ada")
    assert "already chose manual" in tiebreak("resolve", str(conflict["number"]), "keep_old", code=1)

    assert f"{pair[0]['memory']['id']} was superseded and is now active" in tiebreak("undo", reply["decision_id"])
    assert api.recall() == ["a is new", "a is old"]
    assert "already undone" in tiebreak("undo", reply["decision_id"], code=1)


def test_nobodys_text_acts_as_markup_or_as_a_terminal_escape(tiebreak, api):
    names = {"agent": HOSTILE, "workflow": HOSTILE}
    api.set_policy("human_in_loop", workflow=HOSTILE)
    api.write(f"motd is {HOSTILE}", source=HOSTILE, **names)

    outputs = [
        tiebreak("remember", f"motd is {HOSTILE}!", "-w", HOSTILE, code=3),
        tiebreak("recall motd"),
        tiebreak("policy"),
        tiebreak("policy --clear -w", f"{HOSTILE}!", code=1),
        tiebreak("conflicts --list"),
        tiebreak("conflicts", typing="q\n"),
        tiebreak("export -o -"),
    ]

    for output in outputs:
        assert not set(output) & set("\x1b\x07\u202e😄")
        assert "[bold red]x[/] [/nope] :smile:" in output.replace("\\", "")
    assert tiebreak.json("recall motd")["results"][0]["content"] == f"motd is {HOSTILE}"


def test_the_walk_says_what_is_not_in_dispute_and_takes_no_missing_suggestion(tiebreak, api):
    api.flag("home is York", "home is Leeds; diet is vegan")
    api.write("home is York", status=200)

    output = tiebreak("conflicts", typing="a\n=\n\nq\n")

    for expected in ("high partial contradiction", "Of B, only “home is Leeds” is in dispute", "no suggested text to"):
        assert expected in output
    assert len(api.open_conflicts()) == 1
