from memories.models.decision import MAX_NOTE_LENGTH, Action, Change, Decision, Note, Reversal
from memories.models.memory import (
    MAX_CONTENT_LENGTH,
    CheckState,
    Embedding,
    Memory,
    MemoryQuerySet,
    MemoryType,
    Provenance,
    State,
    Status,
)
from memories.models.reading import Reading

__all__ = [
    "MAX_CONTENT_LENGTH",
    "MAX_NOTE_LENGTH",
    "Action",
    "Change",
    "CheckState",
    "Decision",
    "Embedding",
    "Memory",
    "MemoryQuerySet",
    "MemoryType",
    "Note",
    "Provenance",
    "Reading",
    "Reversal",
    "State",
    "Status",
]
