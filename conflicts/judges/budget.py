"""Bounds the local judge's work for one request. It counts tokens, so a busy machine gives the same result."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from conflicts.judges.base import JudgeError

# In tokens read by the large model, which takes about three seconds for this many on two cores.
FOR_ONE_REQUEST = 1400
# No worker finishes a dry check.
DRY_CHECK_FACTOR = 10
READING, SCREENING, EMBEDDING = 1.0, 0.08, 0.1

_left: ContextVar[float] = ContextVar("budget", default=float("inf"))


class OverBudget(JudgeError):
    """The check is left to a worker, which has no budget."""


@contextmanager
def for_one_request(factor: int = 1) -> Iterator[None]:
    token = _left.set(FOR_ONE_REQUEST * factor)
    try:
        yield
    finally:
        _left.reset(token)


def spend(tokens: int, rate: float) -> None:
    """Takes work from the budget, or raises. Call it before the work, on the thread that called the judge."""
    if tokens * rate > _left.get():
        raise OverBudget("These memories are too long to compare within one request.")
    _left.set(_left.get() - tokens * rate)
