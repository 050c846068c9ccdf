"""The memory blocks of a Letta agent file."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from transfer.readers.markdown import has_markup, rows_in_markdown
from transfer.readers.remarks import Remark
from transfer.readers.source import Row
from transfer.readers.text_rows import rows_in_text

# Older files are one agent, with its blocks under the second.
BLOCK_KEYS = ("blocks", "core_memory")


def recognises(record: dict[str, Any]) -> bool:
    return any("label" in block and "value" in block for block in _blocks(record))


def rows(record: dict[str, Any], line: int, remarks: Counter[Remark]) -> Iterator[Row]:
    agents = _objects(record.get("agents"))
    holders = defaultdict(list)
    for agent in agents:
        for block_id in agent["block_ids"] if isinstance(agent.get("block_ids"), list) else []:
            holders[str(block_id)].append(agent.get("name"))
    for block in _blocks(record):
        text, label, block_line = block.get("value"), str(block.get("label") or "")[:200], getattr(block, "line", line)
        if not isinstance(text, str):
            yield Row(block_line, problem="A block's value must be text.")
            continue
        names = holders[str(block.get("id"))]
        cells = {"agent": names[0] if names else record.get("name"), "metadata": {"label": label}}
        if len(agents) > 1 and len(names) == 1:  # Each agent's “human” may be another person.
            cells["scope"] = "private"
        for row in rows_in_markdown([text], remarks) if has_markup(text) else rows_in_text(text.split("\n"), remarks):
            content = ": ".join(filter(None, [label, row.cells["content"]]))
            yield Row(block_line, row.cells | cells | {"content": content}, row.problem)


def _blocks(record: dict[str, Any]) -> list[dict[str, Any]]:
    return [block for key in BLOCK_KEYS for block in _objects(record.get(key))]


def _objects(value: Any) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
