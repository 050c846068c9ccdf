"""An item as a memory: its namespace is the `user_id`, its key the `fact_key`, and its text the content.

The text is kept out of the metadata, so that a reviewer's merge or correction shows in the value.
"""

import copy
import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote

from langgraph.store.base import PutOp, SearchItem, get_text_at_path

from tiebreak_client import Memory

Namespace = tuple[str, ...]

MARK = "langgraph"
EMPTY_KEY = "%FF"  # No other key is escaped to this.
TEXT_FIELDS = ("content", "text", "memory", "data", "fact")
_UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)


@dataclass(frozen=True)
class Draft:
    user_id: str
    fact_key: str
    content: str
    metadata: dict[str, Any]

    @property
    def has_generated_key(self) -> bool:
        return bool(_UUID.fullmatch(self.fact_key))


def user_of(namespace: Namespace) -> str:
    """No label has a dot."""
    return ".".join(map(_escaped, namespace))


def namespace_of(user_id: str) -> Namespace:
    return tuple(map(unquote, user_id.split(".")))


def fact_key_of(key: str) -> str:
    return _escaped(key) or EMPTY_KEY


def draft_of(put: PutOp) -> Draft:
    value = json.loads(json.dumps(dict(put.value or {}), allow_nan=False))  # A copy, and only of what JSON can hold.
    chosen = [text for path in put.index or () for text in get_text_at_path(value, path)]
    path = _path_to_text(value)
    if put.index is False:
        content = f"The store has an item named {json.dumps(put.key, ensure_ascii=False)}."
        kept = {"value": value, "text": _digest(content)}
    elif path and chosen in ([], [_holder(value, path)[path[-1]]]):
        content, kept = _holder(value, path).pop(path[-1]), {"value": value, "text_at": path}
    else:
        # A key that someone chose says what the fields are of, so that two records do not read as one that changed.
        subject = "" if _UUID.fullmatch(put.key) else f"{put.key}: "
        content = subject + ("; ".join(chosen).strip() or _in_words(value))
        kept = {"value": value, "text": _digest(content)}
    return Draft(
        user_of(put.namespace), fact_key_of(put.key), content, {MARK: kept | {"is_indexed": put.index is not False}}
    )


def is_item(memory: Memory) -> bool:
    kept = memory.metadata.get(MARK)
    return bool(memory.user_id and memory.fact_key) and isinstance(kept, dict) and isinstance(kept.get("value"), dict)


def item_of(memory: Memory) -> SearchItem:
    kept, key = memory.metadata[MARK], memory.fact_key or ""
    value = copy.deepcopy(kept["value"])
    if path := kept.get("text_at"):
        _holder(value, path)[path[-1]] = memory.content
    elif kept.get("text") != _digest(memory.content):  # A person has rewritten it, and prose has no fields.
        value = {"content": memory.content}
    namespace, key = namespace_of(memory.user_id or ""), "" if key == EMPTY_KEY else unquote(key)
    return SearchItem(namespace, key, value, memory.created_at, memory.effective_at, memory.score)


def _escaped(name: str) -> str:
    """The server drops the spaces around a name."""
    return re.sub(r"%(?=[0-9a-fA-F]{2})|\0|^\s|\s\Z", lambda found: quote(found[0]), name)


def _path_to_text(value: Mapping[str, Any]) -> list[str]:
    for name in TEXT_FIELDS:
        inner = value.get(name)
        if isinstance(inner, str) and inner.strip():
            return [name]
        if isinstance(inner, dict) and (path := _path_to_text(inner)):
            return [name, *path]
    return []


def _holder(value: dict[str, Any], path: list[str]) -> dict[str, Any]:
    for name in path[:-1]:
        value = value[name]
    return value


def _in_words(value: Any) -> str:
    if isinstance(value, dict) and value:
        return "; ".join(f"{name}: {_in_words(value[name])}" for name in sorted(value))
    if isinstance(value, list) and value:
        return ", ".join(map(_in_words, value))
    return value if isinstance(value, str) else json.dumps(value)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
