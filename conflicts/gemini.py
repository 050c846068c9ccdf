"""Released names, which a custom judge may import."""

from conflicts.llm.base import LanguageModelError as GeminiError
from conflicts.llm.breaker import CircuitBreaker
from conflicts.llm.gemini import Gemini, configured_gemini

__all__ = ["CircuitBreaker", "Gemini", "GeminiError", "configured_gemini"]
