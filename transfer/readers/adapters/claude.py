"""The `memories.json` of a Claude data export: Markdown for the account, and for each of its projects."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from transfer.readers.markdown import rows_in_markdown
from transfer.readers.remarks import Remark
from transfer.readers.source import Row


def recognises(record: dict[str, Any]) -> bool:
    return "conversations_memory" in record or "project_memories" in record


def rows(record: dict[str, Any], line: int, remarks: Counter[Remark]) -> Iterator[Row]:
    projects = record.get("project_memories") or {}
    if not isinstance(projects, dict):
        yield Row(line, problem="project_memories must map each project to its text.")
        projects = {}
    for project, text in [("", record.get("conversations_memory")), *projects.items()]:
        if not isinstance(text, str | None):
            yield Row(line, problem="A memory must be text.")
            continue
        for row in rows_in_markdown([text or ""], remarks):
            yield Row(line, row.cells | {"user_id": record.get("account_uuid"), "workflow": project}, row.problem)
