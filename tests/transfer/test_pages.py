import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from conflicts.models import Conflict
from conflicts.tasks import run_due_scans
from tests.support.database import nothing_changes, whole_database
from tests.support.pages import text_of
from tests.support.team import expect
from tests.transfer.conftest import counts, finish, import_files, run_import
from transfer.models import Chunk, Excerpt
from transfer.services import chunks
from transfer.tasks import discard_stale_previews


@pytest.fixture
def admin(team):
    return team.client("admin")


def test_the_page_previews_several_files_and_then_imports_them(api, admin, small_turns, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 16)
    files = {
        "AGENTS.md": b"## Never\n- Push <b>main</b>",
        "empty.md": b"",
        "people.csv": b"text,user_id\nHas a cat,ann",
    }
    uploads = [SimpleUploadedFile(name, data) for name, data in files.items()]
    address = admin.post("/transfer", {"file": uploads, "preview": "on", "user_ids": "on"}).url
    finish(api, api.list("imports")[0])

    page = admin.get(address)
    assert "Never: Push &lt;b&gt;main&lt;/b&gt;" in page.text
    for shown in ("Nothing is stored yet", "Has a cat", "user ann", "Import 2 memories", "holds no memories"):
        assert shown in text_of(page)
    assert api.list("memories") == api.list("decisions") == []
    previewed = [(row["content"], row["file"], row["line"]) for row in api.list(f"imports/{address[10:]}/preview")]

    imported = admin.post(f"{address}/confirm").url
    assert counts(finish(api, {"id": imported[10:]})) == {"imported": 2}
    assert sorted((m["content"], m["file"], m["line"]) for m in api.list("memories")) == sorted(previewed)
    assert api.recall() == ["Never: Push <b>main</b>"]
    assert (Chunk.objects.count(), Excerpt.objects.count()) == (0, 0)
    with nothing_changes():
        assert "once" in expect(api.post(f"/api/imports/{address[10:]}/confirm"), 409)["error"]


@pytest.mark.parametrize("is_discarded", [True, False])
def test_a_preview_that_is_not_confirmed_leaves_no_text(api, clock, is_discarded):
    job = run_import(api, "\n".join(f"Swordfish {number}." for number in range(25)), preview=True)
    discard_stale_previews()
    assert (job["imported"], len(api.list(f"imports/{job['id']}/preview"))) == (25, 20)
    if is_discarded:
        expect(api.post(f"/api/imports/{job['id']}/cancel"), 200)
    else:
        clock.skip(minutes=61)
        discard_stale_previews()

    assert ("Swordfish" in str(whole_database()), Chunk.objects.exists()) == (False, False)
    expect(api.post(f"/api/imports/{job['id']}/confirm"), 409)


def test_an_unreadable_file_is_named_and_holds_up_no_other(api, admin, small_turns):
    files = {"a.md": "- tea", "b.json": '["b", "c", "d", oops', "c.csv": "text,confidence\ncake,1\nx,9"}
    job = import_files(api, files)

    assert (counts(job), api.recall()) == ({"imported": 2, "rejected": 1, "unreadable": 1}, ["cake", "tea"])
    page = text_of(admin.get(f"/transfer/{job['id']}"))
    for shown in ("a.md and 2 more", "done, with rejections", "Not imported. Line 1 is not valid JSON", "Line 3"):
        assert shown in page
    api.undo(job)
    assert api.recall() == []


def test_the_result_says_so_if_its_scan_was_cancelled_or_every_row_rejected(api, admin):
    job = run_import(api, "- tea")
    expect(api.post(f"/api/scans/{job['scan_id']}/cancel"), 200)
    page = admin.get(f"/transfer/{job['id']}")
    assert "was cancelled after 0 of 1" in text_of(page)
    assert "notice success" not in page.text

    job = run_import(api, "content,confidence\ntea,9\n")
    assert (job["status"], job["error"], job["rejected"]) == ("failed", "Every row was rejected.", 1)


@pytest.mark.parametrize("files", [2, 3], ids=["a pair", "a case"])
def test_a_review_and_a_memory_show_the_file_and_the_line(api, admin, files):
    import_files(api, {f"<i>{n}.md": "\n" * n + f"- lunch is at {n}" for n in range(files)})
    run_due_scans()
    conflict = api.open_conflicts()[0]

    review = admin.get(Conflict.objects.get(pk=conflict["id"]).get_absolute_url(), follow=True)
    for n in range(files):
        assert f"&lt;i&gt;{n}.md" in review.text
        assert f"line&nbsp;{n + 1}" in review.text
    assert "line&nbsp;1" in admin.get(f"/memories/{conflict['old']['id']}").text


def test_the_result_counts_its_conflicts_and_no_key_on_their_page_takes_the_import_back(api, admin):
    address = admin.post(
        "/transfer", {"file": SimpleUploadedFile("a.md", b"- lunch is at noon\n- lunch is at one")}
    ).url
    finish(api, {"id": address[10:]})
    run_due_scans()

    assert "Conflicts found: 1, with 1 sure enough" in text_of(admin.get(address))
    assert 'data-key="u"' not in admin.get(Conflict.objects.get().get_absolute_url()).text
