import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.database import nothing_changes


@pytest.fixture
def reviewer(team):
    return team.client("reviewer")


@pytest.fixture
def conflicts(api):
    """Three conflicts in queue order, with no, one and two readers."""
    for workflow, readers in [("attic", []), ("barn", ["ann", "ann"]), ("cellar", ["ann", "ben"])]:
        api.flag(f"{workflow} is red", f"{workflow} is blue", workflow=workflow)
        for agent in readers:
            api.recall(agent=agent, workflow=workflow)
    return api.open_conflicts()


def test_the_queue_sorts_by_the_agents_that_read_either_side(reviewer, conflicts):
    def rows(**query):
        return [(row.number, row.readers) for row in reviewer.get("/conflicts", query).context["page"]]

    assert rows() == rows(sort="nonsense") == [(1, 0), (2, 1), (3, 2)]
    assert rows(sort="readers") == rows(sort="readers", tab="all") == [(3, 2), (2, 1), (1, 0)]
    page = reviewer.get("/conflicts?sort=readers").text
    assert "2 readers" in page
    assert "/conflicts?tab=all&amp;sort=readers" in page


def test_start_next_previous_and_deciding_follow_the_sort(reviewer, conflicts):
    least, middle, most = (f"/conflicts/{conflict['id']}" for conflict in conflicts)
    assert reviewer.get("/conflicts/start?sort=readers").url == f"{most}?sort=readers"
    assert reviewer.get(f"{most}/next?sort=readers").url == f"{middle}?sort=readers"
    assert reviewer.get(f"{middle}/previous?sort=readers").url == f"{most}?sort=readers"
    assert reviewer.post(f"{middle}?sort=readers", {"action": "keep_new"}).url == f"{least}?sort=readers"


def test_the_review_page_shows_who_read_each_side_and_links_to_the_rest(api, reviewer):
    old, _, conflict = api.clash()
    for number in range(6):
        api.recall(agent=f"<b>agent {number}")
    _, old_side, held_side = reviewer.get(f"/conflicts/{conflict['id']}").text.split('class="card side')
    assert "&lt;b&gt;agent 5" in old_side
    assert "agent 0" not in old_side
    assert "All 6 readers" in old_side
    assert "No agent" in held_side
    assert "&lt;b&gt;agent 0" in reviewer.get(f"/memories/{old['memory']['id']}/readers").text


def test_a_reviewer_acknowledges_on_the_page_and_a_viewer_cannot(team, api, reviewer, told):
    api.set_policy("timestamp_wins")
    api.write("door is red", "painter")
    api.write("door is blue")
    page = reviewer.get("/notices?agent=painter")
    assert "door is red" in page.text
    assert "door is blue" in page.text
    ids = {"ids": [notice.pk for notice in page.context["waiting"]]}

    viewer = team.client("viewer")
    assert "/notices/acknowledge" not in viewer.get("/notices").text
    with nothing_changes():
        assert viewer.post("/notices/acknowledge", ids).status_code == 403
        assert reviewer.post("/notices/acknowledge", {"ids": "1"}).status_code == 400
    assert reviewer.post("/notices/acknowledge?agent=painter", ids).url == "/notices?agent=painter"
    assert told("painter") == []
    assert "door is red" in viewer.get("/notices?status=all").text


def test_the_page_takes_the_same_queries_for_one_notice_as_for_several(api, reviewer):
    def queries_after_writing(*colours):
        for colour in colours:
            api.write(f"door is {colour}")
        with CaptureQueriesContext(connection) as queries:
            assert f"door is {colours[-1]}" in reviewer.get("/notices").text
        return len(queries)

    api.set_policy("timestamp_wins")
    reviewer.get("/notices")
    assert queries_after_writing("red", "blue") == queries_after_writing("green", "pink", "grey")
