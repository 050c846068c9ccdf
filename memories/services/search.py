"""Search by meaning and by words together, for recall, the dashboard and the judge's candidates."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import QuerySet

from accounts.actors import Actor
from memories import access
from memories.embedder import Vectors
from memories.models import Memory
from memories.services import vectors, word_index
from memories.words import words_asked_for

# How far a word that only one memory has closes the gap between that memory's similarity and 1.
ID_STRENGTH, NAME_STRENGTH, PLAIN_STRENGTH = 0.99, 0.85, 0.25
MIN_ID_LENGTH = 3
MAX_WORDS = 100


@dataclass(frozen=True)
class Match:
    memory_id: UUID
    similarity: float
    """The cosine between the closest passages."""
    evidence: float
    """From 0 to 1: how much the words that it shares single it out."""

    @property
    def score(self) -> float:
        return min(self.similarity + (1 - self.similarity) * self.evidence, 1.0)


@dataclass(frozen=True)
class Hit:
    memory: Memory
    similarity: float
    score: float


def search(query: str, among: QuerySet[Memory], limit: int, *, actor: Actor) -> list[Hit]:
    """The best of `among`, which holds only what the actor may read."""
    users = access.users_in_sight(actor)
    found = find_matches(query, vectors.embed(query), among, limit, organisation_id=actor.organisation.pk, users=users)
    return load(sorted(found, key=lambda match: -match.score)[:limit])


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
    evidence = word_index.matches(_strengths(text), organisation_id=organisation_id, users=users)
    similarities = vectors.nearest(embedded, among, limit, also=evidence.keys())
    return [Match(pk, similarity, evidence.get(pk, 0.0)) for pk, similarity in similarities.items()]


def load(matches: Iterable[Match]) -> list[Hit]:
    matches = list(matches)
    memories = Memory.objects.in_bulk([match.memory_id for match in matches])
    return [Hit(memories[match.memory_id], match.similarity, match.score) for match in matches]


def _strengths(text: str) -> dict[str, float]:
    strengths = {word: _strength(word) for word in words_asked_for(text)}
    return {word: strengths[word] for word in sorted(strengths, key=lambda word: (-strengths[word], word))[:MAX_WORDS]}


def _strength(word: str) -> float:
    """Words count for most where the embedding says least: in what its vocabulary can only spell out."""
    if " " in word:
        return NAME_STRENGTH
    if any(character.isdigit() for character in word):
        return ID_STRENGTH if len(word) >= MIN_ID_LENGTH else PLAIN_STRENGTH
    return PLAIN_STRENGTH if vectors.embedder().knows(word) else NAME_STRENGTH
