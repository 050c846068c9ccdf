from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, cast

from django.conf import settings
from django.core.cache import cache
from django.utils import timezone

from conflicts.judges import build_judge, current_judge
from conflicts.judges.base import Candidate, Claim
from conflicts.llm import PROVIDERS, configured_model
from memories.models import Memory
from memories.services import vectors

if TYPE_CHECKING:
    from conflicts.judges.local import LocalJudge


def preload() -> None:
    """Load what starts no thread and opens no connection, for a server that is about to fork."""
    import_module(settings.ROOT_URLCONF)
    if settings.JUDGE in ("local", *PROVIDERS):
        cast("LocalJudge", build_judge("local")).preload()


def load_models() -> None:
    vectors.embedder()
    if settings.SUMMARY_WRITER in PROVIDERS:
        configured_model(settings.SUMMARY_WRITER)
    current_judge().prepare()


def probe_judge() -> None:
    """Has the judge compare a sample pair, with no fallback. That may cost money, so readiness leaves it out."""
    judge, now = build_judge(), timezone.now()
    judge.prepare()
    judge.compare(Claim("The shop opens at ten.", now), [Candidate(Claim("The shop opens at nine.", now), 0.9)])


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
