"""Turns a batch of staged rows into memories that are not stored yet, by the rules of a write."""

import json
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID, uuid4

from django.utils import timezone
from rest_framework.exceptions import ValidationError
from rest_framework.serializers import ChoiceField

from common.api.errors import as_refusal
from common.errors import Invalid, Refusal
from conflicts.services.detection.drafts import draft_memory
from memories.models import Memory
from memories.serializers import WriteSerializer
from transfer.models import Import, ImportFile, Problem, StagedRow
from transfer.readers import Format
from transfer.readers.values import as_write, is_retired
from transfer.services.digests import digest_of, identity_of


@dataclass(frozen=True)
class Position:
    """Where a row stands in its file, and whose it is there."""

    file: ImportFile
    ref: UUID | None
    user: UUID | None


@dataclass
class Batch:
    rows: list[StagedRow]
    positions: dict[StagedRow, Position] = field(default_factory=dict)
    drafts: dict[Memory, StagedRow] = field(default_factory=dict)
    dated: set[Memory] = field(default_factory=set)
    """The drafts whose time is the file's own."""
    problems: list[Problem] = field(default_factory=list)
    twins: dict[UUID, Memory] = field(default_factory=dict)
    """The stored memories that these rows repeat, by identity."""

    def identity_of(self, draft: Memory) -> UUID:
        """An event without a date may be any day's, or importing its file again tomorrow would double it."""
        return identity_of(draft, draft.event_day if draft in self.dated else None)

    def twin_of(self, draft: Memory) -> Memory | None:
        return self.twins.get(self.identity_of(draft))

    def position_of(self, draft: Memory) -> Position:
        return self.positions[self.drafts[draft]]

    def first_of_each(self, drafts: Iterable[Memory], *, unless: Container[UUID | None]) -> list[Memory]:
        firsts: dict[UUID, Memory] = {}
        for draft in drafts:
            firsts.setdefault(self.identity_of(draft), draft)
        return [draft for identity, draft in firsts.items() if identity not in unless]


class Drafter:
    def __init__(self, job: Import) -> None:
        self._job = job
        self._files = {file.number: file for file in job.files.all()}
        self._serializer = _write_serializer()

    def batch_of(self, rows: list[StagedRow]) -> Batch:
        batch = Batch(rows)
        # Of memories with one time, the one with the higher id counts as the later.
        for row, memory_id in zip(rows, sorted(uuid4() for _ in rows), strict=True):
            fields, file = json.loads(row.body), self._files[row.file_number]
            columns, ref = fields.pop("columns", {}), fields.pop("ref", None)
            user = fields.get("user_id", fields.get("user"))
            batch.positions[row] = Position(file, _digest_if_any(ref), _digest_if_any(user))
            try:
                self._draft_into(batch, row, fields, memory_id)
            except (Invalid, ValidationError) as error:
                message = _under_own_names(as_refusal(error), columns)[:1000]
                where = {"file": file.name, "row": row.number, "line": row.line, "sheet_row": row.sheet_row}
                batch.problems.append(Problem(job=self._job, place=self._in_words(row), message=message, **where))
        return batch

    def _in_words(self, row: StagedRow) -> str:
        format = self._files[row.file_number].format
        if format == Format.XLSX:
            return f"Row {row.sheet_row}"
        if format == Format.JSON:  # It may all be on one line.
            earlier = sum(file.rows for file in self._files.values() if file.number < row.file_number)
            return f"Line {row.line}, item {row.number - earlier}"
        return f"Line {row.line}" if row.sheet_row in (None, row.line) else f"Row {row.sheet_row} (line {row.line})"

    def _draft_into(self, batch: Batch, row: StagedRow, fields: dict[str, Any], memory_id: UUID) -> None:
        if row.problem:
            raise Invalid(row.problem)
        if is_retired(fields):
            return
        job, file = self._job, batch.positions[row].file
        write = self._serializer.run_validation(
            as_write(fields, agent=job.agent, workflow=job.workflow, date_order=file.date_order, user_ids=job.user_ids)
        )
        _, draft = draft_memory(job.actor, id=memory_id, file=file.name, line=row.line, **write)
        if not draft.expires_at or draft.expires_at > timezone.now():
            batch.drafts[draft] = row
            if "stated_at" in write:
                batch.dated.add(draft)


def _write_serializer() -> WriteSerializer:
    """The API's own, but for the one message that would quote the row."""
    serializer = WriteSerializer()
    for serializer_field in serializer.fields.values():
        if isinstance(serializer_field, ChoiceField):
            serializer_field.error_messages = {
                **serializer_field.error_messages,
                "invalid_choice": f"Must be one of: {', '.join(serializer_field.choices)}.",
            }
    return serializer


def _under_own_names(refusal: Refusal, columns: dict[str, str]) -> str:
    """The message, with each field called what the file calls it."""
    parts = [(*name.partition("."), messages[0]) for name, messages in refusal.details.get("fields", {}).items()]
    named = [f"{columns.get(name, name)}{dot}{rest}: {message}" for name, dot, rest, message in parts]
    return " ".join(named) or refusal.message


def _digest_if_any(value: Any) -> UUID | None:
    return None if value is None else digest_of(str(value))
