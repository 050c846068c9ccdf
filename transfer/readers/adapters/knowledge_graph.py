"""The entities and relations of the MCP memory server."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from transfer.readers.remarks import Remark
from transfer.readers.source import Row

RELATION_KEYS = ("from", "relationType", "to")
MAX_NAME_LENGTH = 1000


def recognises(record: dict[str, Any]) -> bool:
    return "relationType" in record or ("entityType" in record and "name" in record)


def rows(record: dict[str, Any], line: int, remarks: Counter[Remark]) -> Iterator[Row]:
    if "relationType" in record:
        yield _relation(record, line)
        return
    name, observations = record["name"], record.get("observations") or []
    if not (_is_name(name) and _is_name(record["entityType"]) and isinstance(observations, list)):
        yield Row(line, problem="An entity needs a name, an entityType and a list of observations.")
        return
    remarks[Remark.JSON_VALUE] += not observations
    metadata = {"entity": name, "entityType": record["entityType"]}
    for observation in observations:
        if isinstance(observation, str) and observation.strip():
            yield Row(line, {"content": f"{name}: {observation}", "metadata": metadata})
        else:
            yield Row(line, problem="An observation must be text.")


def _relation(record: dict[str, Any], line: int) -> Row:
    metadata = {key: record.get(key, "") for key in RELATION_KEYS}
    if not all(map(_is_name, metadata.values())):
        return Row(line, problem="A relation needs a from, a relationType and a to.")
    content = f"{record['from']} {record['relationType'].replace('_', ' ')} {record['to']}"
    return Row(line, {"content": content, "type": "relationship", "metadata": metadata})


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and 0 < len(value.strip()) <= MAX_NAME_LENGTH
