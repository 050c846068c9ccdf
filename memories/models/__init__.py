from memories.models.decision import MAX_NOTE_LENGTH, Action, Change, Decision, Note, Reversal
from memories.models.file_entry import FileEntry
from memories.models.memory import (
    MAX_CONTENT_LENGTH,
    CheckState,
    Embedding,
    Memory,
    MemoryQuerySet,
    MemoryType,
    Provenance,
)
from memories.models.reading import Reading
from memories.models.repeat import Repeat
from memories.models.state import State, Status, Times
from memories.models.word import Word

__all__ = [
    "MAX_CONTENT_LENGTH",
    "MAX_NOTE_LENGTH",
    "Action",
    "Change",
    "CheckState",
    "Decision",
    "Embedding",
    "FileEntry",
    "Memory",
    "MemoryQuerySet",
    "MemoryType",
    "Note",
    "Provenance",
    "Reading",
    "Repeat",
    "Reversal",
    "State",
    "Status",
    "Times",
    "Word",
]
