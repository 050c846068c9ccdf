"""The language models that can judge memories and write summaries. Only this package calls them."""

from conflicts.llm.base import LanguageModel

PROVIDERS = ("gemini", "openai")


def configured_model(provider: str) -> LanguageModel:
    """The provider's client. All of a process's threads share it, and so share its breaker."""
    # Google's SDK is slow to import, so a provider is loaded only when it is chosen.
    if provider == "gemini":
        from conflicts.llm.gemini import configured_gemini

        return configured_gemini()
    from conflicts.llm.openai import configured_openai

    return configured_openai()
