from functools import cache

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.utils.module_loading import import_string

from conflicts.judges.base import Judge
from conflicts.judges.fallback import FallbackJudge
from conflicts.llm import PROVIDERS


def build_judge(name: str | None = None) -> Judge:
    """`local`, `gemini` or `openai` (with no fallback), or the dotted path of a class. Default: the configured one."""
    return _build(name or settings.JUDGE)


@cache
def _build(name: str) -> Judge:
    # Each judge imports heavy libraries that the others do not need.
    if name == "local":
        from conflicts.judges.local import LocalJudge

        return LocalJudge(
            cache_dir=settings.MODEL_CACHE,
            base_model=settings.JUDGE_BASE_MODEL or None,
            embedding_model=settings.EMBEDDING_MODEL,
        )
    if name in PROVIDERS:
        from conflicts.judges.llm import GeminiJudge, OpenAIJudge

        return GeminiJudge() if name == "gemini" else OpenAIJudge()
    if "." not in name:
        raise ImproperlyConfigured(f"There is no judge named {name}. Choose local, gemini or openai.")
    try:
        return import_string(name)()
    except ImportError as error:  # It may be the judge that is missing, or a package that the judge needs.
        raise ImproperlyConfigured(f"Could not load the judge {name}: {error}") from error


def current_judge() -> Judge:
    """The configured judge. The local one stands in for a language model when that fails."""
    if settings.JUDGE in PROVIDERS:
        return FallbackJudge(primary=build_judge(), fallback=build_judge("local"))
    return build_judge(settings.JUDGE)
