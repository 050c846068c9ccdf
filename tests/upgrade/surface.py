"""All that a program can be written against, apart from the OpenAPI schema. Each item is a JSON Schema of its input."""

import asyncio
import dataclasses
import enum
import inspect
import os
import re
import sys
from pathlib import Path
from typing import get_type_hints

from django.urls import get_resolver
from mcp import Client, StdioServerParameters
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python
from typer.main import get_command

import memory_project
from conflicts.judges import base
from tests.upgrade.product import cli, tasks

ROOT = Path(memory_project.__file__).parent.parent
NOT_THE_PRODUCT = {"tests", "benchmarks", "training"}
READS_VARIABLE = re.compile(r'(?:\benv(?:\.\w+)?\(|environ\.get\(|getenv\(|envvar=|switch\(env,)\s*"([A-Z_]+)"')


def routes(patterns=None, prefix="/"):
    """Only a class-based view tells its methods."""
    found = {}
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + re.sub(r"<.+?>", "{}", str(pattern.pattern))
        if hasattr(pattern, "url_patterns"):
            found |= routes(pattern.url_patterns, route)
            continue
        view = getattr(pattern.callback, "view_class", None)
        methods = [name.upper() for name in ("get", "post", "put", "patch", "delete") if hasattr(view, name)]
        found |= {name: {} for name in [route, *(f"{method} {route}" for method in methods)]}
    return found


def commands(command=None, name="tiebreak"):
    command = command or get_command(cli)
    hints = get_type_hints(command.callback) if command.params else {}
    arguments = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
    properties, required, definitions = {}, [], {}
    for parameter in command.params:
        spellings = [f"argument {arguments.index(parameter) + 1}"] if parameter in arguments else parameter.opts
        variables = [f"${parameter.envvar}"] if parameter.envvar else []
        limits = {"minimum": parameter.min, "maximum": parameter.max, "default": parameter.default}
        schema = _schema_of(hints[parameter.name]) | {key: value for key, value in limits.items() if value is not None}
        definitions |= schema.pop("$defs", {})
        properties |= dict.fromkeys([*spellings, *parameter.secondary_opts, *variables], to_jsonable_python(schema))
        required += spellings[:1] if parameter.required else []
    found = {name: {"properties": properties, "required": required, "$defs": definitions}}
    for word, subcommand in getattr(command, "commands", {}).items():
        found |= commands(subcommand, f"{name} {word}")
    return found


def _schema_of(annotation):
    return TypeAdapter(annotation, config={"arbitrary_types_allowed": True}).json_schema()


def tools():
    """From `tiebreak mcp`, which lists them without connecting to Tiebreak."""
    server = StdioServerParameters(
        command=sys.executable,
        args=["-c", "from memory_project.cli import app; app()", "mcp", "--agent", "ada"],
        cwd=ROOT,
        env={"TIEBREAK_HOME": os.environ["TIEBREAK_HOME"]},
    )

    async def list_tools():
        async with Client(server) as client:
            return (await client.list_tools()).tools

    return {tool.name: tool.input_schema for tool in asyncio.run(list_tools())}


def variables():
    packages = [file.parent for file in ROOT.glob("*/__init__.py") if file.parent.name not in NOT_THE_PRODUCT]
    sources = (file.read_text() for package in packages for file in package.rglob("*.py"))
    return {name: {} for name in sorted(name for source in sources for name in READS_VARIABLE.findall(source))}


def task_signatures():
    """A broker may hold messages from before an upgrade."""
    return {name: _signature(task.run) for name, task in sorted(tasks().items())}


def judge_interface():
    classes = inspect.getmembers(base, inspect.isclass)
    return {name: _interface(found) for name, found in classes if found.__module__.startswith("conflicts.")}


def _interface(found):
    if issubclass(found, enum.Enum):
        return {"enum": [f"{member.name} = {member.value}" for member in found]}
    if dataclasses.is_dataclass(found):
        return _signature(found)
    # Other people's classes implement a protocol, so it can neither gain a member nor change one.
    members = {name: getattr(member, "fget", member) for name, member in vars(found).items() if name[0] != "_"}
    properties = {name: {"type": str(inspect.signature(member))} for name, member in members.items()}
    return {"properties": properties, "required": [*members, *inspect.get_annotations(found)]}


def _signature(function):
    properties, required = {}, []
    for position, (name, parameter) in enumerate(inspect.signature(function).parameters.items()):
        properties[name] = {"type": inspect.formatannotation(parameter.annotation)}
        if parameter.kind != parameter.KEYWORD_ONLY:
            properties[name]["position"] = position
        if parameter.default is parameter.empty:
            required.append(name)
        else:
            properties[name]["default"] = repr(parameter.default)
    return {"properties": properties, "required": required}


PARTS = {
    "routes": routes,
    "commands": commands,
    "tools": tools,
    "variables": variables,
    "tasks": task_signatures,
    "judges": judge_interface,
}
