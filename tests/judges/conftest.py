import pytest
from platformdirs import user_cache_path

from conflicts.judges.local import LocalJudge


@pytest.fixture(scope="session")
def local_judge():
    return LocalJudge(cache_dir=user_cache_path("tiebreak") / "models")
