import json
from datetime import timedelta

import pytest
from django.utils import timezone

from conflicts.services.erasure import erase_user
from conflicts.tasks import run_due_scans
from tests.support.database import nothing_changes, whole_database
from tests.support.team import expect
from tests.transfer.conftest import counts, finish, import_files, run_import, upload, warnings
from tests.transfer.test_archive import export
from transfer.limits import MAX_FILES
from transfer.models import Chunk, Import, StagedRow

BEFORE = "## Office\n- The lunch is at noon\n- Bins go out on Monday\n- Dogs may come along\n"
AFTER = "## Office\n- Visitors sign a book\n- Dogs may come along\n- The lunch is at one\n"


def sync(api, text, name="notes.md", **options):
    return run_import(api, text, filename=name.rpartition("/")[2], origin=name, sync=True, **options)


def mem0(*rows, **reply):
    return json.dumps(reply | {"results": [{"id": id, "memory": text, "user_id": user} for id, text, user in rows]})


def bullets(numbers):
    return "".join(f"- room {number}\n" for number in numbers)


def by_text(api):
    return {memory["content"].removeprefix("Office: "): memory for memory in api.list("memories")[::-1]}


def test_an_edit_replaces_a_deletion_removes_and_one_undo_takes_both_back(api, small_turns):
    sync(api, BEFORE)
    before = api.recall()
    rehearsal = sync(api, AFTER, dry_run=True)
    assert api.recall() == before

    job = sync(api, AFTER)

    assert counts(job) == counts(rehearsal) == {"imported": 2, "known": 1, "replaced": 1, "removed": 1}
    memories = by_text(api)
    assert memories["The lunch is at noon"]["superseded_by"] == memories["The lunch is at one"]["id"]
    assert (memories["Bins go out on Monday"]["status"], memories["Dogs may come along"]["line"]) == ("removed", 3)
    run_due_scans()
    assert (api.open_conflicts(), StagedRow.objects.exists()) == ([], False)
    api.undo(job)
    assert api.recall() == before
    assert counts(sync(api, AFTER)) == counts(job)
    unchanged = sync(api, AFTER)
    assert (counts(unchanged), unchanged["decision_id"]) == ({"known": 3}, None)


@pytest.mark.slow
def test_a_sync_can_be_rolled_back(api):
    sync(api, BEFORE)
    before = api.recall()
    api.roll_back(**{"import": sync(api, AFTER)["decision_id"]})
    assert api.recall() == before


@pytest.mark.parametrize("undone_twice", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_file_that_goes_back_to_an_earlier_text_is_followed(api, undone_twice):
    run_import(api, BEFORE, origin="notes.md")
    before = api.recall()
    job = sync(api, AFTER)
    if undone_twice:
        api.undo(api.undo(job))
    assert counts(sync(api, BEFORE)) == {"imported": 2, "known": 1, "replaced": 1, "removed": 1}
    assert api.recall() == before


def test_a_reviewers_word_outlasts_a_sync(api):
    sync(api, BEFORE)
    api.remove({"memory": by_text(api)["Dogs may come along"]})
    sync(api, AFTER)
    api.restore({"memory": by_text(api)["Bins go out on Monday"]})

    assert counts(sync(api, AFTER)) == {"known": 3}
    assert [text for text in api.recall() if "Dogs" in text or "Bins" in text] == ["Office: Bins go out on Monday"]


@pytest.mark.slow
def test_a_row_whose_memory_a_reviewer_has_ended_is_still_known(api):
    sync(api, "- lunch is at noon\n- lunch is at one")
    run_due_scans()
    api.resolve(api.open_conflicts()[0], "keep_both", changed_at="2025-01-01T00:00:00Z")
    assert counts(sync(api, "- lunch is at noon\n- lunch is at one")) == {"known": 2}


def test_only_the_same_file_retires_what_it_stored(api, outsiders):
    sync(api, BEFORE, "shop/CLAUDE.md")
    for options in ({"name": "blog/CLAUDE.md"}, {"workflow": "other"}, {"agent": "other"}):
        sync(api, "- Something else", force=True, **{"name": "shop/CLAUDE.md"} | options)
    sync(outsiders.api, "- Something else", "shop/CLAUDE.md", force=True)
    run_import(api, "- Something else", origin="shop/CLAUDE.md")
    assert {memory["status"] for memory in api.list("memories")} == {"active"}
    with nothing_changes():
        assert "origin" in upload(api, BEFORE, filename="CLAUDE.md", sync=True, status=400)["error"]


def test_what_an_agent_says_too_stays(api):
    api.write("said first")
    sync(api, "- said first\n- said again\n- stays")
    api.write("said again", status=200)

    job = sync(api, "- stays")
    assert (counts(job), len(api.recall())) == ({"known": 1}, 3)
    assert warnings(job).endswith("another source says them too: 2.")


def test_a_memory_stays_until_the_last_file_drops_it(api):
    both = {"a.md": "- shared\n- common\n- A", "b.md": "- B\n- shared\n- common"}
    import_files(api, both)
    assert counts(import_files(api, {"a.md": "- shared\n- A"}, sync=True)) == {"known": 2}
    assert (by_text(api)["common"]["file"], by_text(api)["common"]["line"]) == ("b.md", 3)

    job = import_files(api, {"a.md": "- A", "b.md": "- B"}, sync=True)
    assert (counts(job), api.recall()) == ({"known": 2, "removed": 2}, ["A", "B"])


@pytest.mark.slow
def test_a_rule_that_moves_to_another_file_stays(api):
    import_files(api, {"a.md": "- moves\n- A", "b.md": "- B"})
    for dry_run in (True, False):
        assert counts(import_files(api, {"a.md": "- A", "b.md": "- B\n- moves"}, sync=True, dry_run=dry_run)) == {
            "known": 3
        }


TEA, CAT, OSLO = ("1", "Likes tea", "ann"), ("2", "Has a cat", "ann"), ("3", "Lives in Oslo", "bo")


def test_a_rejected_row_keeps_what_is_missing(api):
    sync(api, "content,confidence\ntea,1\ncake,1", "a.csv")
    assert counts(sync(api, "content,confidence\ntea,1\ncake,x", "a.csv")) == {"known": 1, "rejected": 1}


def test_mem0s_ids_tell_an_edit_and_users_stay_apart(api):
    sync(api, mem0(TEA, CAT, OSLO), user_ids=True)
    job = sync(api, mem0(("1", "Gave up hot drinks", "ann"), OSLO, ("4", "Has a cat", "bo")), user_ids=True)

    assert counts(job) == {"imported": 2, "known": 1, "replaced": 1, "removed": 1}
    assert (api.recall(user_id="ann"), api.recall(user_id="bo")) == (["Gave up hot drinks"], ["Has a cat", OSLO[1]])
    assert api.recall() == []


def test_users_that_are_not_kept_apart_are_warned_of(api):
    assert "every user can recall them: 2." in warnings(run_import(api, mem0(TEA, OSLO), dry_run=True))
    assert warnings(run_import(api, mem0(TEA, OSLO), dry_run=True, user_ids=True)) == ""


def test_a_sync_that_forgets_the_user_ids_is_refused(api):
    sync(api, mem0(TEA), user_ids=True)
    assert "Keep the user ids" in sync(api, mem0(TEA))["error"]
    assert (api.recall(), api.recall(user_id="ann")) == ([], ["Likes tea"])


@pytest.mark.parametrize("user_ids", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_one_users_export_retires_nothing_of_anothers(api, user_ids):
    sync(api, mem0(TEA, CAT, OSLO), user_ids=user_ids)
    job = sync(api, mem0(TEA), user_ids=user_ids)
    assert (counts(job), by_text(api)[OSLO[1]]["status"]) == ({"known": 1, "removed": 1}, "active")
    assert "no row of their user: 1." in warnings(job)
    assert counts(sync(api, mem0(TEA), user_ids=user_ids, force=True)) == {"known": 1, "removed": 1}


def test_a_page_of_a_list_brings_its_edits_and_removes_nothing(api):
    sync(api, mem0(TEA, CAT))
    job = sync(api, mem0(("1", "Likes coffee", "ann"), next="page=2"), force=True)
    assert (counts(job), api.recall()) == ({"imported": 1, "replaced": 1}, ["Has a cat", "Likes coffee"])
    assert "only part of a longer list" in warnings(job)


@pytest.mark.slow
def test_mem0s_default_twenty_rows_remove_nothing(api):
    rows = [(str(number), f"room {number}", "ann") for number in range(21)]
    sync(api, mem0(*rows))
    assert counts(sync(api, mem0(*rows[:20]))) == {"known": 20}
    assert counts(sync(api, mem0(*rows[:20], count=20))) == {"known": 20, "removed": 1}


@pytest.mark.parametrize(
    ("name", "whole", "damaged"),
    [
        ("a.csv", "content,confidence\ntea,1\ncake,1", "content,confidence\ntea,1\ncake,x"),
        ("a.csv", "content\ntea\ncake", 'content\ntea\n"cake\n\n'),
        ("a.json", '["tea", "cake"]', '["tea", '),
        ("a.json", '["tea", "cake"]', '{"detail": "Not signed in"}'),
        ("a.md", "- tea\n\n- cake", "- tea\n\n```\n- cake"),
        ("a.md", "- tea\n\n- cake", "- tea\n\n<!--\n- cake"),
    ],
)
@pytest.mark.slow
def test_a_file_that_was_not_read_whole_retires_nothing(api, name, whole, damaged):
    sync(api, whole, name)
    alone = sync(api, damaged, name, force=True)
    among_others = import_files(api, {name: damaged, "other.md": "- tea"}, sync=True, force=True)

    assert api.recall() == ["cake", "tea"]
    for job in (alone, among_others):
        assert job["error"] or job["unreadable"] or "not read whole" in warnings(job)


@pytest.mark.slow
def test_a_file_that_lost_most_or_all_of_its_rows_needs_force(api):
    sync(api, bullets(range(14)))
    job = sync(api, bullets(range(2)))
    assert (counts(job), "or be another file: 12." in warnings(job)) == ({"known": 2}, True)
    assert counts(sync(api, bullets(range(2)), force=True)) == {"known": 2, "removed": 12}

    assert counts(sync(api, "- A wholly different project")) == {"imported": 1}
    assert "holds no memories" in sync(api, "# Notes\n")["error"]
    assert counts(import_files(api, {"notes.md": "", "other.md": "- tea"}, sync=True)) == {"imported": 1}
    assert counts(sync(api, "# Notes\n", force=True)) == {"removed": 3}


def test_syncs_of_one_file_run_in_order_while_other_files_go_past(api, small_turns):
    older = upload(api, bullets(range(5)), origin="notes.md", sync=True)
    upload(api, bullets([0]), origin="notes.md", sync=True)
    other = upload(api, "- tea", origin="other.md", sync=True)
    assert finish(api, other)["finished_at"] < finish(api, older)["finished_at"]
    assert api.recall() == ["room 0", "tea"]


def test_an_edit_to_a_text_that_a_reviewer_retired_keeps_the_old_one(api):
    api.remove(api.write("Office: The lunch is at one"))
    sync(api, BEFORE)
    job = sync(api, BEFORE.replace("noon", "one"))
    assert (counts(job), by_text(api)["The lunch is at noon"]["status"]) == ({"known": 3}, "active")
    assert "held or was retired: 1." in warnings(job)


def test_a_file_that_is_made_private_leaves_no_shared_copies(api):
    sync(api, bullets(range(12)))
    assert counts(sync(api, "---\nscope: private\n---\n" + bullets(range(12)))) == {"imported": 12, "removed": 12}
    assert api.recall() == []


@pytest.mark.slow
def test_an_edit_of_details_alone_is_reported(api):
    sync(api, "content,tags\ntea,a\ncake,a", "a.csv")
    assert "keep theirs: 1." in warnings(sync(api, "content,tags\ntea,b\ncake,a", "a.csv"))


@pytest.mark.slow
def test_what_a_file_without_an_origin_says_too_stays(api):
    sync(api, "- tea\n- cake")
    run_import(api, "- cake")
    assert (counts(sync(api, "- tea")), api.recall()) == ({"known": 1}, ["cake", "tea"])


def test_a_folder_is_followed_through_a_deleted_file_and_a_renamed_one(api):
    import_files(api, {"a.md": "- lunch is at noon\n- tea", "b.md": "- cake"}, "notes")
    import_files(api, {"z.md": "- elsewhere"}, "other notes")
    renamed = {"c.md": "- lunch is at noon\n- tea"}
    rehearsal = import_files(api, renamed, "notes", sync=True, dry_run=True)

    job = import_files(api, renamed, "notes", sync=True)
    assert counts(job) == counts(rehearsal) == {"known": 2, "removed": 1}
    assert [file["name"] for file in job["files"] if file["is_missing"]] == ["a.md", "b.md"]
    job = import_files(api, {"c.md": "- lunch is at one\n- tea"}, "notes", sync=True)
    assert (api.recall(), len(job["files"])) == (["elsewhere", "lunch is at one", "tea"], 1)


@pytest.mark.slow
def test_a_folder_that_lost_all_its_files_needs_force(api):
    import_files(api, {"a.md": "- tea", "b.md": "- cake"}, "notes")
    assert counts(import_files(api, {"c.md": "- ale"}, "notes", sync=True)) == {"imported": 1}
    assert counts(import_files(api, {"c.md": "- ale"}, "notes", sync=True, force=True)) == {"known": 1, "removed": 2}
    assert counts(import_files(api, {"c.md": ""}, "notes", sync=True, force=True)) == {"removed": 1}


@pytest.mark.slow
def test_a_folder_is_judged_by_all_that_its_files_lost(api):
    import_files(api, {"a.md": "- tea", "b.md": "- cake\n- ale"}, "notes")
    assert counts(import_files(api, {"a.md": "- another project"}, "notes", sync=True)) == {"imported": 1}

    import_files(api, {"c.md": bullets(range(7)), "d.md": bullets(range(7, 14))}, "rooms")
    assert counts(import_files(api, {"c.md": bullets([0]), "d.md": bullets([7])}, "rooms", sync=True)) == {"known": 2}


@pytest.mark.slow
def test_a_file_that_was_renamed_and_broken_keeps_its_memories(api):
    import_files(api, {"a.json": '["tea"]', "b.md": "- cake\n- ale"}, "notes")
    renamed = {"c.json": '["tea", ', "b.md": "- cake\n- ale"}
    assert "may have been renamed" in warnings(import_files(api, renamed, "notes", sync=True))
    assert api.recall() == ["ale", "cake", "tea"]
    assert import_files(api, renamed, "notes", sync=True, force=True)["removed"] == 1


@pytest.mark.slow
def test_the_same_words_in_another_workflow_do_not_explain_a_rejected_row(api):
    sync(api, "content,workflow,confidence\ntea,shop,1", "a.csv")
    job = sync(api, "content,workflow,confidence\ntea,shop,x\ntea,blog,1", "a.csv")
    assert counts(job) == {"imported": 1, "rejected": 1}


@pytest.mark.slow
def test_a_renamed_export_still_needs_its_user_ids(api):
    import_files(api, {"monday.json": mem0(TEA)}, "exports", user_ids=True)
    assert "Keep the user ids" in import_files(api, {"friday.json": mem0(TEA)}, "exports", sync=True)["error"]


@pytest.mark.slow
def test_a_sync_that_a_later_one_overtook_is_refused(api):
    preview = sync(api, "- tea", preview=True)
    sync(api, "- tea\n- cake")
    assert "since this preview" in expect(api.post(f"/api/imports/{preview['id']}/confirm"), 409)["error"]

    slow_upload = upload(api, "- ale", origin="notes.md", sync=True)
    Import.objects.filter(pk=slow_upload["id"]).update(created_at=timezone.now() - timedelta(minutes=5))
    assert "overtaken" in finish(api, slow_upload)["error"]
    assert api.recall() == ["cake", "tea"]


@pytest.mark.slow
def test_a_folder_may_have_as_many_files_as_the_limit_says(api):
    job = import_files(api, {f"{number}.md": "- tea" for number in range(MAX_FILES)}, "notes", dry_run=True)
    assert len(job["files"]) == MAX_FILES


@pytest.mark.slow
def test_a_sync_goes_on_after_a_move_to_another_instance(api, outsiders):
    sync(api, BEFORE)
    counts(run_import(outsiders.api, export(api)))
    moved = by_text(outsiders.api)["Bins go out on Monday"]
    assert (moved["file"], moved["line"]) == ("notes.md", 3)
    assert counts(sync(outsiders.api, AFTER)) == {"imported": 2, "known": 1, "replaced": 1, "removed": 1}
    assert by_text(api)["Bins go out on Monday"]["status"] == "active"


def test_erasure_takes_the_file_and_the_line_with_the_text(api):
    import_files(api, {"other.md": "- tea", "Swordfish.md": "- secret"})
    secret = {"memory": by_text(api)["secret"]}
    api.erase(secret)

    assert (api.memory(secret)["file"], api.memory(secret)["line"]) == (None, None)
    assert "Swordfish" not in export(api)
    assert [table for table, row in whole_database() if "Swordfish" in row] == ["transfer_importfile"]


@pytest.mark.parametrize("is_finished", [True, False])
def test_erasing_a_user_discards_a_preview_that_would_bring_them_back(api, is_finished):
    api.write("Has a cat", user_id="ann")
    preview = upload(api, mem0(("1", "Likes swordfish", "ann")), user_ids=True, preview=True)
    if is_finished:
        finish(api, preview)
    erase_user(actor=Import.objects.get().actor, user_id="ann")

    assert finish(api, preview)["status"] == "cancelled"
    assert (Chunk.objects.exists(), [row for _, row in whole_database() if "swordfish" in row]) == (False, [])
    assert api.post(f"/api/imports/{preview['id']}/confirm").status_code == 409
