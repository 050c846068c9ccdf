"""Tells whether the replies saved in a file are the whole of a list."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from transfer.readers.columns import plain
from transfer.readers.remarks import Remark

NEXT_KEYS = ("next", "nextcursor", "nextpage", "nextpagetoken", "hasmore")
TOTAL_KEYS = ("count", "total", "totalcount")
# Where `get_all()`, in its versions, and mem0's server stop without saying so.
MEM0_LIMITS = (20, 100, 1000)


class Paging:
    def __init__(self, remarks: Counter[Remark]) -> None:
        self._remarks = remarks
        self._rows = 0
        """In the pages that lead up to this one."""
        self._total = 0
        self._expects_more = False

    def note(self, reply: Mapping[str, Any], rows: int, *, is_mem0: bool) -> None:
        """`reply` is what stood around a list of this many rows."""
        keys = {plain(key): value for key, value in reply.items()}
        if "previous" in keys and bool(keys["previous"]) != self._expects_more:
            self._remarks[Remark.ONE_PAGE] = 1
        totals = [int(keys[key]) for key in TOTAL_KEYS if str(keys.get(key)).isdecimal() and len(str(keys[key])) < 19]
        if is_mem0 and rows in MEM0_LIMITS and not (totals or keys.keys() & NEXT_KEYS):
            self._remarks[Remark.MAYBE_ONE_PAGE] = 1
        self._rows, self._total = self._rows + rows, max([self._total, *totals])
        self._expects_more = any(keys.get(key) for key in NEXT_KEYS)
        if not self._expects_more:
            self.finish()

    def finish(self) -> None:
        if self._expects_more or self._rows < self._total:
            self._remarks[Remark.ONE_PAGE] = 1
        self._rows = self._total = 0
