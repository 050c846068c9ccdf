import pytest

from memories.models import Action, Memory
from memories.services import decision_log, vectors
from tests.support.team import expect


@pytest.fixture
def roll_back(api):
    def roll_back(*, status=200, **body):
        return expect(api.post("/api/rollbacks", body), status)

    return roll_back


@pytest.fixture
def overwritten(api):
    """Three true facts, each retired by a faulty agent: the replies to the true writes and to the wrong ones."""
    api.set_policy("timestamp_wins")
    subjects = ["deadline", "owner", "budget"]
    true = [api.write(f"{subject} is right", "good-bot") for subject in subjects]
    return true, [api.write(f"{subject} is wrong", "bad-bot") for subject in subjects]


@pytest.fixture
def log_import(team):
    """Logs batches of texts as an import does, and returns the parent decision and the memories by text."""

    def log_import(*batches):
        memories = {}
        with decision_log.locked(team.organisation):
            parent = decision_log.apply(actor=team.system, action=Action.IMPORT, states={})
            for batch in batches:
                rows = [Memory(organisation=team.organisation, agent="importer", content=text) for text in batch]
                decision_log.apply(
                    actor=team.system, action=Action.IMPORT, states={m: m.state for m in rows}, cause=parent
                )
                vectors.store({row: vectors.embed(row.content) for row in rows})
                memories |= {row.content: {"memory": {"id": str(row.pk)}} for row in rows}
        return parent, memories

    return log_import
