"""How memories and conflicts look in a terminal. All text reaches Rich through `plain` or `line`."""

import json
from datetime import UTC, datetime
from typing import Any

from rich import box
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.progress import Progress, ProgressColumn
from rich.table import Table
from rich.text import Text

from conflicts.diff import Span, diff_words
from memory_project.cli.support import safe

SEVERITY_STYLES = {"high": "bold red", "medium": "yellow", "low": "dim"}
SHOWN_METADATA = 200

console = Console(highlight=False)
errors = Console(highlight=False, stderr=True)


def plain(text: str, style: str = "") -> Text:
    return Text(safe(text), style, overflow="fold")


def line(text: str, style: str = "") -> Text:
    """On one line, so that a name cannot pose as more output."""
    return plain(text.replace("\r\n", " ").replace("\n", " "), style)


def say(message: str, style: str = "") -> None:
    console.print(line(message, style), soft_wrap=True)


def warn(message: str) -> None:
    errors.print(line(message, "yellow"), soft_wrap=True)


def show_indented(*parts: RenderableType) -> None:
    console.print(Padding(Group(*parts), (0, 0, 0, 2), expand=False))


def progress_bars(*columns: ProgressColumn) -> Progress:
    """Shown only on a terminal, and gone once the work is done."""
    return Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal)


def moment(timestamp: str) -> str:
    return f"{datetime.fromisoformat(timestamp).astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def words(choice: str) -> str:
    return choice.replace("_", " ")


def count(number: int, singular: str, plural: str = "") -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def dotted(*facts: str | None) -> str:
    return " · ".join(filter(None, facts))


def author(memory: dict[str, Any]) -> str:
    return dotted(memory["agent"], memory["role"], memory["workflow"], "private" * (memory["scope"] == "private"))


def about(memory: dict[str, Any]) -> str:
    return f"user {memory['user_id']}" if memory.get("user_id") else ""


def period(memory: dict[str, Any]) -> str:
    bounds = {"from": memory.get("valid_from"), "until": memory.get("valid_to")}
    named = " ".join(f"{word} {moment(bound)}" for word, bound in bounds.items() if bound)
    return named and f"valid {named}"


def _context(memory: dict[str, Any]) -> list[str]:
    """A line for each kind of context that the memory has."""
    key = f"fact key {memory['fact_key']}" if memory.get("fact_key") else ""
    metadata = json.dumps(memory["metadata"], ensure_ascii=False) if memory.get("metadata") else ""
    if len(metadata) > SHOWN_METADATA:
        metadata = f"{metadata[:SHOWN_METADATA]}…"
    place = f"{memory['file']}, line {memory['line']}" if memory.get("file") else ""
    return list(filter(None, [dotted(about(memory), key), period(memory), metadata and f"metadata {metadata}", place]))


def memory_view(memory: dict[str, Any]) -> Group:
    facts = [dotted(memory["type"], author(memory), moment(memory["stated_at"])), *_context(memory), memory["id"]]
    return Group(plain(memory["content"]), *(line(fact, "dim") for fact in facts))


def heading(conflict: dict[str, Any]) -> Text:
    kind = f"partial {conflict['kind']}" if conflict.get("partial") else conflict["kind"]
    label = line(f"{conflict['severity']} {kind}", SEVERITY_STYLES[conflict["severity"]])
    return Text.assemble(label, ": ", line(conflict["title"], "bold"))


def undisputed_notes(conflict: dict[str, Any]) -> list[str]:
    notes = [
        f"Of {name}, only “{span}” is in dispute. Keeping only {other} would drop the rest."
        for name, other, span in (("A", "B", conflict.get("old_span")), ("B", "A", conflict.get("new_span")))
        if span
    ]
    if conflict.get("partial") and not notes:
        return ["Not all that they say is in dispute. Keeping only one may drop the rest."]
    return notes


def side_by_side(conflict: dict[str, Any]) -> Table:
    sides = conflict["old"], conflict["new"]
    table = Table(box=box.ROUNDED, expand=True, border_style="dim")
    for name, side in zip(("A (old)", "B (new)"), sides, strict=True):
        table.add_column(line(dotted(name, side["status"])), ratio=1, overflow="fold")
    table.add_row(*marked(*diff_words(*(side["content"] for side in sides))))
    table.add_section()
    table.add_row(*map(_facts, sides))
    return table


def marked(old: list[Span], new: list[Span]) -> list[Text]:
    """The two texts of a diff, with the words that differ underlined."""
    return [
        Text.assemble(*(plain(span.text, style if span.changed else "") for span in spans), overflow="fold")
        for spans, style in ((old, "bold underline red"), (new, "bold underline green"))
    ]


def _facts(memory: dict[str, Any]) -> Group:
    created, stated = moment(memory["created_at"]), moment(memory["stated_at"])
    facts = [
        author(memory),
        dotted(memory["type"], f"confidence {memory['confidence']:g}"),
        dotted(f"source {memory['source']}", words(memory["provenance"])),
        f"created {created}",
        *([f"stated {stated}"] if stated != created else []),
        *_context(memory),
        memory["id"],
    ]
    return Group(*(line(fact, "dim") for fact in facts))
