"""Writes a reply's JSON schema in the subset that every provider enforces."""

from typing import Any

from pydantic import BaseModel


def portable_schema(shape: type[BaseModel]) -> dict[str, Any]:
    schema = shape.model_json_schema()
    return _portable(schema, schema.get("$defs", {}))


def _portable(node: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    # llama.cpp cannot follow nested references.
    if "$ref" in node:
        node = definitions[node["$ref"].rpartition("/")[2]]
    portable: dict[str, Any] = {
        key: node[key] for key in ("type", "enum", "minimum", "maximum", "maxItems") if key in node
    }
    if "items" in node:
        portable["items"] = _portable(node["items"], definitions)
    # OpenAI's strict mode refuses optional and unlisted properties.
    if "properties" in node:
        properties = {name: _portable(value, definitions) for name, value in node["properties"].items()}
        portable |= {"properties": properties, "required": list(properties), "additionalProperties": False}
    return portable
