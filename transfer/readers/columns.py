"""Which column or key holds which field."""

import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from memories.models import MemoryType

# None of the names for the text is a likely value, or a row could pass for the header.
# Where a row has several of a field's names, the first one here wins.
NAMES = {
    "content": ["content", "memory", "text", "memory_text", "statement"],
    "agent": ["agent", "agent_id", "agent_name", "author", "app_id", "app_name", "app"],
    "workflow": ["workflow", "workflow_id", "workflow_name"],
    "role": ["role", "agent_role"],
    "scope": ["scope"],
    "type": ["type", "memory_type"],
    "confidence": ["confidence"],
    "source": ["source"],
    "provenance": ["provenance"],
    "tags": ["tags", "categories", "labels", "tag", "category"],
    # A text that was edited was stated at its edit.
    "stated_at": ["stated_at", "stated", "updated_at", "created_at", "created", "timestamp", "datetime", "date"],
    "expires_at": ["expires_at", "expires", "expiration_date", "expiry"],
    "valid_from": ["valid_from"],
    "valid_to": ["valid_to"],
    "status": ["status", "state"],
    "is_current": ["active", "is_active", "is_current"],
    "is_retired": ["deleted", "is_deleted", "archived", "is_archived"],
    "metadata": ["metadata"],
    "user": ["user_id"],
    # As MEMORY.md writes it. A column named user_id is a foreign store's, and becomes the workflow.
    "user_id": ["about_user"],
}
# Only Tiebreak's own memories have this key, and their user_id must stay a wall.
OWN_MARK = "effectiveat"
# The type of what stands under a heading such as “Decisions”.
SECTION_TYPES = {name: kind for kind in MemoryType.values for name in (kind, f"{kind}s")}


@lru_cache(maxsize=1024)
def plain(name: str) -> str:
    """The same for `stated_at`, `statedAt` and `Stated at (UTC)`."""
    return re.sub(r"\(utc\)|[\W_]", "", unicodedata.normalize("NFKD", name).casefold())


FIELDS = {plain(name): (field, rank) for field, names in NAMES.items() for rank, name in enumerate(names)}


def field_of(name: str) -> str | None:
    return FIELDS.get(plain(name), (None,))[0]


def columns_in(cells: Mapping[str, Any]) -> dict[str, str]:
    """For each field that is filled in, the name of the cell that gives it."""
    known = [name for name, value in cells.items() if field_of(name) and not is_empty(value)]
    columns = {FIELDS[plain(name)][0]: name for name in sorted(known, key=lambda name: -FIELDS[plain(name)][1])}
    if "user" in columns and any(plain(name) == OWN_MARK for name in cells):
        columns.setdefault("user_id", columns.pop("user"))
    return columns


def is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())
