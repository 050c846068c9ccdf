import pytest
from django.utils import timezone

from tests.support.team import expect

pytestmark = pytest.mark.slow

SUBJECTS = [
    f"the {owner} {thing}"
    for owner in ("billing", "search", "shipping", "payroll", "support")
    for thing in ("queue", "database", "cache", "dashboard", "backup", "mailbox", "scheduler", "proxy", "wiki", "vault")
]
TRUE_FOR_WRONG = {
    f"{subject} is on port {9000 + n}": f"{subject} is on port {8000 + n}" for n, subject in enumerate(SUBJECTS)
}


def test_rolling_back_a_faulty_agent_restores_recall_and_tells_who_read_its_facts(team, api):
    planner, faulty, second = (team.key(agent=name) for name in ("planner", "faulty", "second"))
    api.set_policy("timestamp_wins")
    for fact in TRUE_FOR_WRONG.values():
        planner.write(fact, "planner")
    before = api.hits("where is it?", "auditor", limit=100)
    assert len(before) == 50

    deployed_at = timezone.now()
    for wrong, true in TRUE_FOR_WRONG.items():
        assert [memory["content"] for memory in faulty.write(wrong, "faulty")["superseded"]] == [true]
    read = {hit["content"] for query in ("billing", "backup") for hit in second.hits(query, "second", limit=8)}
    assert 8 <= len(read) <= 16
    assert read <= TRUE_FOR_WRONG.keys()
    assert second.list("notices") == []

    rollback = expect(api.post("/api/rollbacks", {"agent": "faulty", "since": deployed_at.isoformat()}), 200)
    assert (len(rollback["reverted"]), rollback["left_alone"]) == (50, [])
    assert api.hits("where is it?", "auditor", limit=100) == before

    notices = second.list("notices")
    assert sorted((n["reason"], n["memory"]["content"], n["replacement"]["content"]) for n in notices) == sorted(
        ("removed", wrong, TRUE_FOR_WRONG[wrong]) for wrong in read
    )
    assert {notice["decision_id"] for notice in notices} == {rollback["decision_id"]}
    assert [notice["reason"] for notice in planner.list("notices")] == ["restored"] * 50

    expect(second.post("/api/notices/acknowledge", {"ids": [notice["id"] for notice in notices]}), 200)
    assert second.list("notices") == []
