from collections.abc import Callable

from django.core.cache import cache

from conflicts.judges import current_judge
from memories.models import Memory
from memories.services import vectors


def load_models() -> None:
    vectors.embedder()
    current_judge().prepare()


def probe_database() -> None:
    Memory.objects.exists()


def readiness() -> dict[str, str]:
    """For each thing that Tiebreak needs: "ok", or the kind of error that it gave."""
    probes: dict[str, Callable[[], object]] = {
        "database": probe_database,
        "broker": lambda: cache.get("probe"),
        "models": load_models,
        "vectors": vectors.require_one_model,
    }
    return {name: _outcome(probe) for name, probe in probes.items()}


def _outcome(probe: Callable[[], object]) -> str:
    try:
        probe()
    except Exception as error:
        return f"failing ({type(error).__name__})"
    return "ok"
