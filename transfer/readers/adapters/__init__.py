"""Other stores' JSON records as rows. Each adapter has `recognises(record)` and `rows(record, line, remarks)`."""

from types import ModuleType
from typing import Any

from transfer.readers.adapters import claude, knowledge_graph, letta, mem0

ADAPTERS = (mem0, knowledge_graph, claude, letta)


def adapter_for(record: Any) -> ModuleType | None:
    return next((each for each in ADAPTERS if each.recognises(record)), None) if isinstance(record, dict) else None
