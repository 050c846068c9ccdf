from functools import cache

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.utils.module_loading import import_string

from conflicts.judges.base import Judge
from conflicts.judges.fallback import FallbackJudge


def build_judge(name: str | None = None) -> Judge:
    """`local`, `gemini` (with no fallback), or the dotted path of a class of your own. Default: the configured one."""
    return _build(name or settings.JUDGE)


@cache
def _build(name: str) -> Judge:
    # Each judge imports heavy libraries that the other does not need.
    if name == "local":
        from conflicts.judges.local import LocalJudge

        return LocalJudge(
            cache_dir=settings.MODEL_CACHE,
            base_model=settings.JUDGE_BASE_MODEL or None,
            embedding_model=settings.EMBEDDING_MODEL,
        )
    if name == "gemini":
        from conflicts.judges.gemini import GeminiJudge

        return GeminiJudge()
    try:
        return import_string(name)()
    except ImportError:
        raise ImproperlyConfigured(f"There is no judge named {name}. Choose local or gemini.") from None


def current_judge() -> Judge:
    """The configured judge. The local one stands in for Gemini when that fails."""
    if settings.JUDGE == "gemini":
        return FallbackJudge(primary=build_judge("gemini"), fallback=build_judge("local"))
    return build_judge(settings.JUDGE)
