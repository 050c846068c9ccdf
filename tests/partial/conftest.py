from dataclasses import replace

import pytest


@pytest.fixture
def alter_findings(judge, monkeypatch):
    """Makes the scripted judge answer as another judge might."""
    scripted = judge._judge

    def alter_findings(**fields):
        monkeypatch.setattr(judge, "_judge", lambda *pair: (found := scripted(*pair)) and replace(found, **fields))

    return alter_findings
