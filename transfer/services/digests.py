"""Fixed-size names for rows and files, by which imports recognise them without keeping their text."""

import hashlib
import json
from datetime import date
from typing import Any
from uuid import UUID

from memories import access
from memories.models import Memory


def digest_of(*parts: Any) -> UUID:
    return UUID(bytes=hashlib.sha256(json.dumps(parts).encode()).digest()[:16])


def identity_of(memory: Memory, day: date | None) -> UUID:
    """Equal for two memories that repeat each other."""
    bounds = [moment and moment.timestamp() for moment in (memory.valid_from, memory.valid_to)]
    return digest_of(memory.content, access.place_of(memory), bounds, str(day))
