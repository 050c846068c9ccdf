"""Finds the changes to a JSON Schema that would break a program written against it."""

import re
from functools import reduce
from operator import getitem

FIXED = ("type", "format", "default", "position")
LOWER_LIMITS = ("minimum", "exclusiveMinimum", "minLength", "minItems")
UPPER_LIMITS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")


def broken(old, new, *, is_input):
    """Takes two sets of named schemas, and yields each break as `place: what happened`."""
    for name in old:
        yield from _breaks(old[name], new.get(name), name, is_input, (old[name], new.get(name)))


def operations(openapi):
    """The schemas of an OpenAPI document's requests, and those of its replies."""
    requests, replies = {}, {}
    shared = {"components": openapi["components"]}
    for path, methods in openapi["paths"].items():
        for method, operation in methods.items():
            name = f"{method.upper()} {re.sub('{.+?}', '{}', path)}"
            given = {f"{p['in']} {p['name']}": p for p in operation.get("parameters", []) if p["in"] != "path"}
            body = operation.get("requestBody", {})
            required = [key for key, parameter in given.items() if parameter.get("required")]
            requests[name] = shared | {
                "properties": {key: part["schema"] for key, part in (given | body.get("content", {})).items()},
                "required": required + (["body"] if body.get("required") else []),
            }
            for status, reply in operation["responses"].items():
                contents = {kind: part["schema"] for kind, part in reply.get("content", {}).items()}
                replies[f"{name} {status}"] = shared | {"properties": contents}
    return requests, replies


def _breaks(old, new, where, is_input, roots):
    if new is None:
        yield f"{where}: is gone"
        return
    olds, news = _alternatives(old, roots[0]), _alternatives(new, roots[1])
    was_nullable, is_nullable = ({"type": "null"} in alternatives for alternatives in (olds, news))
    if was_nullable != is_nullable and was_nullable == is_input:
        yield f"{where}: {'no longer takes' if is_input else 'may now be'} null"
    for one in olds:
        if one != {"type": "null"}:
            yield from min((list(_plain_breaks(one, other, where, is_input, roots)) for other in news), key=len)


def _alternatives(schema, root):
    """The schema as a list of plain ones, with no reference or union."""
    rest = {key: value for key, value in schema.items() if key not in ("$ref", "allOf", "anyOf", "oneOf", "nullable")}
    if "$ref" in schema:
        parts = [reduce(getitem, schema["$ref"].split("/")[1:], root)]
    else:
        parts = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf") or []
    found = [each for part in parts for each in _alternatives(part, root)]
    found = [each if each == {"type": "null"} else each | rest for each in found] or [rest]
    return found + ([{"type": "null"}] if schema.get("nullable") else [])


def _plain_breaks(old, new, where, is_input, roots):
    for key in FIXED:
        if key in old and old[key] != new.get(key):
            yield f"{where}: its {key} was {old[key]!r}, is {new.get(key)!r}"
    if "enum" in new:
        yield from (f"{where}: lost the value {value!r}" for value in old.get("enum", []) if value not in new["enum"])
    for name, schema in old.get("properties", {}).items():
        yield from _breaks(schema, new.get("properties", {}).get(name), f"{where}/{name}", is_input, roots)
    for key in ("items", "additionalProperties"):
        if isinstance(old.get(key), dict):
            yield from _breaks(old[key], new.get(key) or {}, f"{where}/{key}", is_input, roots)
    was_required, is_required = set(old.get("required", [])), set(new.get("required", []))
    if is_input:
        yield from (f"{where}/{name}: is now required" for name in sorted(is_required - was_required))
        yield from (f"{where}: its {key} is stricter" for key in _stricter(old, new))
    else:
        optional = (was_required - is_required) & new.get("properties", {}).keys()
        yield from (f"{where}/{name}: may now be missing" for name in sorted(optional))


def _stricter(old, new):
    yield from (key for key in ("type", "format", "enum", *LOWER_LIMITS, *UPPER_LIMITS) if key in new.keys() - old)
    yield from (key for key in LOWER_LIMITS if key in old and new.get(key, old[key]) > old[key])
    yield from (key for key in UPPER_LIMITS if key in old and new.get(key, old[key]) < old[key])
    yield from (key for key in ("pattern", "const") if key in new and new[key] != old.get(key))
    if new.get("additionalProperties") is False and old.get("additionalProperties") is not False:
        yield "additionalProperties"
