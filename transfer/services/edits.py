"""Tells which new row of a file is the edited form of a memory that the file no longer says."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from uuid import UUID

from memories import access
from memories.models import FileEntry, Memory
from memories.reach import Scope
from transfer.services.digests import digest_of

ANY = object()
MIN_LIKENESS = 0.5
# These bound the work, which would otherwise grow with the square of the file.
COMPARED_CHARACTERS, NEARBY_ROWS, MAX_COMPARED_ENTRIES = 600, 20, 2000


@dataclass(frozen=True)
class NewRow:
    digest: UUID
    line: int
    ref: str | None
    reach: str
    workflow: str
    text: str
    user: str | None
    is_set_aside: bool
    """It is stored already, and is held or retired."""


def reach_of(memory: Memory) -> str:
    """A digest of exactly whom it reaches: its user, scope and workflow, and its agent if it is private."""
    return str(digest_of(access.place_of(memory)))


def by_id(gone: Sequence[FileEntry], rows: Sequence[NewRow]) -> dict[FileEntry, UUID]:
    digests = {(row.ref, row.reach): row.digest for row in rows if row.ref}
    return {entry: digest for entry in gone if (digest := digests.get((str(entry.ref), reach_of(entry.memory))))}


def in_another_reach(gone: Sequence[FileEntry], rows: Sequence[NewRow]) -> set[FileEntry]:
    """The shared memories that the file still says, but as private or as a user's. Elsewhere, it is another row."""
    said = {
        (row.text, user, workflow)
        for row in rows
        for user, workflow in [(ANY, row.workflow), (row.user, row.workflow), (row.user, ANY)]
    }

    def is_said(entry: FileEntry) -> bool:
        # Where a user's id was not kept, it stood as the workflow.
        workflow = ANY if entry.user and not entry.memory.user_id else entry.memory.workflow
        return (entry.memory.content[:COMPARED_CHARACTERS], str(entry.user) if entry.user else ANY, workflow) in said

    return {entry for entry in gone if entry.memory.scope == Scope.TEAM and is_said(entry)}


def by_likeness(gone: Sequence[FileEntry], rows: Sequence[NewRow]) -> dict[FileEntry, UUID]:
    """Pairs entries and rows that have no ids. The most alike go first, and a row replaces one memory at most."""
    beside = defaultdict(list)
    for row in rows:
        if not row.ref:
            beside[row.reach].append(row)
    scored = []
    for entry in [entry for entry in gone if not entry.ref][:MAX_COMPARED_ENTRIES]:
        rivals = beside[reach_of(entry.memory)]
        middle = bisect(rivals, entry.line, key=lambda row: row.line)
        for row in rivals[max(middle - NEARBY_ROWS, 0) : middle + NEARBY_ROWS]:
            if (likeness := _likeness(entry.memory.content[:COMPARED_CHARACTERS], row.text)) >= MIN_LIKENESS:
                scored.append((-likeness, abs(row.line - entry.line), entry, row.digest))
    pairs: dict[UUID, FileEntry] = {}
    paired = set()
    for _, _, entry, digest in sorted(scored, key=lambda pair: pair[:2]):
        if digest not in pairs and entry not in paired:
            pairs[digest] = entry
            paired.add(entry)
    return {entry: digest for digest, entry in pairs.items()}


def _likeness(old: str, new: str) -> float:
    """The headings that both stand under do not count, unless all that follows them is a short value."""
    olds, news = old.split(": "), new.split(": ")
    while min(len(olds), len(news)) > 1 and olds[0] == news[0]:
        if len(olds) == 2 and len(_words(olds[1:])) < 3:
            break
        del olds[0], news[0]
    return SequenceMatcher(None, _words(olds), _words(news), autojunk=False).ratio()


def _words(parts: list[str]) -> list[str]:
    """Chinese and Japanese, which have no spaces, go by characters."""
    return re.findall(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+", " ".join(parts).casefold())
