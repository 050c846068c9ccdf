"""Chooses the memories that a judge gets to see."""

from django.db.models import QuerySet

from memories.embedder import Vectors
from memories.models import Memory
from memories.services.search import Hit, find_matches, load

CANDIDATES = 10
PLACES_FOR_WORD_MATCHES = 2
# One shared word does not make a rival of a memory that is about something else.
MIN_SIMILARITY = 0.3


def find_candidates(memory: Memory, embedded: Vectors, among: QuerySet[Memory], count: int) -> list[Hit]:
    """The nearest, unless a farther one shares rarer words with `memory` than any of them.

    To an embedding, "crate 7 is blue" is closer to every other blue crate than to "crate 7 is red".
    """
    matches = find_matches(
        memory.content, embedded, among, count, organisation_id=memory.organisation_id, users=[memory.user_id]
    )
    nearest, farther = matches[:count], matches[count:]
    to_beat = max((match.evidence for match in nearest), default=0.0)
    better = [match for match in farther if match.evidence > to_beat and match.similarity >= MIN_SIMILARITY]
    promoted = sorted(better, key=lambda match: -match.score)[:PLACES_FOR_WORD_MATCHES]
    return load(nearest[: count - len(promoted)] + [match for match in farther if match in promoted])
