"""Search by meaning and by words together, for recall, the dashboard and the judge's candidates."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import QuerySet

from accounts.actors import Actor
from common import lanes
from memories import access
from memories.embedder import Vectors
from memories.models import Memory
from memories.services import vectors, word_index
from memories.services.nearest import nearest
from memories.services.pool import Pool
from memories.words import names_in, words_asked_for

# A word that only one memory has divides the gap between that memory's similarity and 1 by e to this power.
ID_WEIGHT, NAME_WEIGHT, ODD_WEIGHT, PLAIN_WEIGHT = 7.0, 4.0, 2.0, 0.1
MAX_WORDS = 100
# More than `word_index.COMMON`, so that all the memories with one word fit.
MAX_WORD_MATCHES = 200


@dataclass(frozen=True)
class Match:
    memory_id: UUID
    similarity: float
    """The cosine between the closest passages."""
    evidence: float
    """From 0 up: how much the words that it shares single it out."""

    @property
    def score(self) -> float:
        return min(1 - (1 - self.similarity) * math.exp(-self.evidence), 1.0)


@dataclass(frozen=True)
class Hit:
    memory: Memory
    similarity: float
    score: float


def search(query: str, among: QuerySet[Memory], limit: int, *, actor: Actor) -> list[Hit]:
    """The best of `among`, which holds only what the actor may read."""
    users = access.users_in_sight(actor)
    with lanes.SEARCHES.turn_for(actor.organisation.pk):
        embedded = vectors.embed(query)
        found = find_matches(query, embedded, among, limit, organisation_id=actor.organisation.pk, users=users)
    return load(sorted(found, key=lambda match: (-match.score, -match.evidence))[:limit])


def find_matches(
    text: str,
    embedded: Vectors,
    among: QuerySet[Memory],
    limit: int,
    *,
    organisation_id: UUID,
    users: Sequence[str] | None,
) -> list[Match]:
    """The `limit` nearest in meaning, and those that share rare words, nearest first."""
    pool = Pool.of(among, organisation_id=organisation_id)
    evidence = word_index.evidence(_weights(text), pool, organisation_id=organisation_id, users=users)
    strongest = set(sorted(evidence, key=lambda pk: (-evidence[pk], pk))[:MAX_WORD_MATCHES])
    similarities = nearest(embedded, pool, limit, also=strongest)
    return [Match(pk, similarity, evidence.get(pk, 0.0)) for pk, similarity in similarities.items()]


def load(matches: Iterable[Match]) -> list[Hit]:
    matches = list(matches)
    memories = Memory.objects.in_bulk([match.memory_id for match in matches])
    return [Hit(memories[match.memory_id], match.similarity, match.score) for match in matches]


def _weights(text: str) -> dict[str, float]:
    """Each word's weight. A long text keeps its heaviest, and single ones before pairs, which few memories have."""
    names = names_in(text)
    weights = {word: _weight(word, is_name=word in names) for word in words_asked_for(text)}
    kept = sorted(weights, key=lambda word: (-weights[word], " " in word, word))[:MAX_WORDS]
    return {word: weights[word] for word in kept}


def _weight(word: str, *, is_name: bool) -> float:
    """Words count for most where the embedding says least: in what its vocabulary can only spell out."""
    if " " in word:
        return ODD_WEIGHT
    if any(character.isdigit() for character in word):
        # A shorter one is as likely to be an amount, a year or an ordinal.
        return ID_WEIGHT if len(word) >= 5 else ODD_WEIGHT if len(word) >= 3 else PLAIN_WEIGHT
    if vectors.embedder().knows(word):
        return PLAIN_WEIGHT
    return NAME_WEIGHT if is_name else ODD_WEIGHT
