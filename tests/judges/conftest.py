import pytest

from conflicts.judges.local import LocalJudge
from memories.hub import cache_folder


@pytest.fixture(scope="session")
def local_judge():
    return LocalJudge(cache_dir=cache_folder())
