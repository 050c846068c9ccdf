"""Sorts a row's cells into Tiebreak's fields, foreign values to keep as metadata, and what is not used."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from accounts.models import AgentRole
from memories.metadata import objection_to
from memories.models import MemoryType, Provenance
from memories.reach import Scope
from transfer.readers.columns import columns_in, field_of, is_empty
from transfer.readers.remarks import Remark
from transfer.readers.values import CHAT_ROLES, CURRENT, as_choice, as_tags, is_given, is_retired

CHOICES = {"type": MemoryType.values, "role": [*AgentRole.values, *CHAT_ROLES], "provenance": Provenance.values}
SHARED_SCOPES = ("global", "shared", "public", "everyone", "org", "organisation", "organization")


class Fields:
    def __init__(self, cells: Mapping[str, Any]) -> None:
        self.columns = columns_in(cells)
        self.values = {field: cells[name] for field, name in self.columns.items()}
        used = set(self.columns.values())
        self.unused = [name for name, value in cells.items() if name not in used and value and not is_empty(value)]
        self.remarks: set[Remark] = set()
        self._metadata = _as_object(self.values.pop("metadata", {}))
        self._gather_tags(cells)
        self._keep_foreign_values()
        if objection_to(self._metadata):
            self.remarks.add(Remark.BAD_METADATA)
        elif self._metadata:
            self.values["metadata"] = self._metadata

    def _gather_tags(self, cells: Mapping[str, Any]) -> None:
        for name in [name for name in self.unused if field_of(name) == "tags"]:
            tags, more = _as_list(self.values["tags"]), _as_list(cells[name])
            if isinstance(tags, list) and isinstance(more, list):
                self.values["tags"] = tags + [tag for tag in more if tag not in tags[:100]]
                self.unused.remove(name)

    def _keep_foreign_values(self) -> None:
        given = {field: value for field, value in self.values.items() if is_given(value)}
        for field, choices in CHOICES.items():
            if field in given and as_choice(given[field]) not in choices:
                self._keep(field, Remark.FOREIGN_VALUE)
        if "scope" in given and (scope := as_choice(given["scope"])) not in Scope.values:
            is_shared = scope in SHARED_SCOPES
            self._keep("scope", Remark.SHARED_SCOPE if is_shared else Remark.UNKNOWN_SCOPE)
            self.values["scope"] = Scope.TEAM if is_shared else Scope.PRIVATE
        if "status" in given and not (is_retired(given) or CURRENT.fullmatch(str(given["status"]))):
            self._keep("status", Remark.UNKNOWN_STATUS)

    def _keep(self, field: str, remark: Remark) -> None:
        self._metadata = {self.columns[field]: self.values.pop(field)} | self._metadata
        self.remarks.add(remark)


def _as_list(tags: Any) -> Any:
    if isinstance(tags, str):
        return as_tags(tags) if is_given(tags) else []
    return tags


def _as_object(metadata: Any) -> dict[str, Any]:
    """In a table, metadata is JSON in a cell."""
    if isinstance(metadata, str):
        with suppress(ValueError, RecursionError):
            metadata = json.loads(metadata)
    if isinstance(metadata, dict):
        return metadata
    return {"metadata": metadata} if is_given(metadata) else {}
