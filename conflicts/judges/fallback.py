import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

from conflicts.judges.base import Candidate, Claim, Judge, JudgeError, LastingFailure, UnsupportedLanguage, Verdict

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class FallbackJudge:
    primary: Judge
    fallback: Judge

    @property
    def label(self) -> str:
        return f"{self.primary.label}, with the local one as fallback"

    def prepare(self) -> None:
        self.primary.prepare()
        self.fallback.prepare()

    def compare(self, new: Claim, candidates: Sequence[Candidate]) -> Verdict:
        try:
            return self.primary.compare(new, candidates)
        except JudgeError as error:
            logger.warning("The fallback judge answers instead: %s", error)
            retries = error.retries if isinstance(error, LastingFailure) else None
            try:
                return replace(self.fallback.compare(new, candidates), degraded=True, retries=retries)
            except UnsupportedLanguage:
                # The primary may well read it, so this is a failure to retry.
                raise error from None
