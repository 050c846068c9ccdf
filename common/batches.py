"""Bounds the time that one request spends on a batch."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from django.conf import settings
from django.db import OperationalError

from common.admission import Busy

Item = TypeVar("Item")
Answer = TypeVar("Answer")

NOT_BEGUN = "The batch ran out of time before this item was begun. Send it again."
NO_DATABASE = "The database could not be reached for this item or an earlier one. Send it again."


def answer_in_order(items: Iterable[Item], answer: Callable[[Item], Answer]) -> Iterator[Answer | Busy]:
    """Each item's answer, or `Busy` for one that was not begun.

    Once one item is not begun, nor is any later one, so that sending the rest again keeps their order.
    """
    deadline = time.monotonic() + settings.BATCH_SECONDS
    refusal = None
    for item in items:
        try:
            yield refusal or answer(item)
        except Busy as busy:
            yield (refusal := busy)
        except OperationalError:  # The caller must still learn which items were stored.
            yield (refusal := Busy(NO_DATABASE))
        if time.monotonic() > deadline:
            refusal = refusal or Busy(NOT_BEGUN)
