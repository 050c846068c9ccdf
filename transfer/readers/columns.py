"""Which column or key holds which field."""

import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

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
    "stated_at": ["stated_at", "stated", "created_at", "created", "timestamp", "datetime", "date", "updated_at"],
    "expires_at": ["expires_at", "expires", "expiration_date", "expiry"],
    "valid_from": ["valid_from"],
    "valid_to": ["valid_to"],
    "status": ["status", "state"],
    "user": ["user_id"],
    # As MEMORY.md writes it. A column named user_id is a foreign store's, and becomes the workflow.
    "user_id": ["about_user"],
}
# Only Tiebreak's own memories have this key, and their user_id must stay a wall.
OWN_MARK = "effectiveat"


@lru_cache(maxsize=1024)
def plain(name: str) -> str:
    """The same for `stated_at`, `statedAt` and `Stated at (UTC)`."""
    return re.sub(r"\(utc\)|[\W_]", "", unicodedata.normalize("NFKD", name).casefold())


FIELDS = {plain(name): (field, rank) for field, names in NAMES.items() for rank, name in enumerate(names)}


def field_of(name: str) -> str | None:
    return FIELDS.get(plain(name), (None,))[0]


def fields_in(cells: Mapping[str, Any]) -> dict[str, Any]:
    """The cells that are filled in and known, under their fields' names."""
    known = [(FIELDS[plain(name)], value) for name, value in cells.items() if field_of(name) and not _is_empty(value)]
    fields = {field: value for (field, _), value in sorted(known, key=lambda cell: -cell[0][1])}
    if "user" in fields and any(plain(name) == OWN_MARK for name in cells):
        fields.setdefault("user_id", fields.pop("user"))
    return fields


def _is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())
