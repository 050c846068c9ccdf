"""A released path, which TIEBREAK_JUDGE or a custom judge may name."""

from conflicts.judges.llm import GeminiJudge
from conflicts.judges.prompt import INSTRUCTION, Nomination, Reply

__all__ = ["INSTRUCTION", "GeminiJudge", "Nomination", "Reply"]
