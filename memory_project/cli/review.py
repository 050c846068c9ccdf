"""`tiebreak conflicts`, `resolve` and `undo`."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import Annotated, Any, get_args
from uuid import UUID

import typer
from rich.table import Table

from conflicts.diff import diff_excerpts
from memory_project import vocabulary
from memory_project.cli import display
from memory_project.cli.display import console, count, line, say, warn
from memory_project.cli.files import Files
from memory_project.cli.options import Day, Note, OnlyAgent, OnlyWorkflow, Selection, choice
from memory_project.cli.support import AsJson, Org, connected, fail, print_json
from memory_project.cli.walk import Walk, show_resolution
from memory_project.client import Client, ClientError

PANEL = "Conflicts"
PAGE = 500
HOW_TO_RESOLVE = "Run 'tiebreak conflicts' to resolve interactively."

commands = typer.Typer()


@commands.command(rich_help_panel=PANEL)
def conflicts(
    list_only: Annotated[bool, typer.Option("--list", "-l", help="List them without resolving.")] = False,
    day: Day = None,
    severity: Annotated[vocabulary.Severity | None, typer.Option(help="By default all, the highest first.")] = None,
    limit: Annotated[int | None, typer.Option("--limit", "-n", min=1, max=10**9, help="At most this many.")] = None,
    agent: OnlyAgent = None,
    workflow: OnlyWorkflow = None,
    org: Org = None,
    as_json: Annotated[bool, typer.Option("--json", help="List them as JSON.")] = False,
) -> None:
    """Walk through the open conflicts side by side, and resolve them."""
    selection = Selection(agent, workflow)
    where = f"{f' on {day}' if day else ''}{selection}"
    with connected(org) as client:
        found = sorted(islice(_open_conflicts(client, severity, date=day, **selection.filters), limit), key=_urgency)
        if as_json:
            print_json({"results": found})
        elif not found:
            say(f"No open conflicts{where}. `tiebreak scan` looks for new ones.")
        elif list_only:
            for conflict in found:
                _show_in_brief(conflict)
            say(f"{count(len(found), 'open conflict')}{where}. {HOW_TO_RESOLVE}")
        else:
            walk = Walk(client, (conflict["id"] for conflict in found))
            try:
                walk.run()
            finally:
                say(f"Resolved {len(walk.resolved):,} of {count(len(found), 'conflict')}{where}.", "bold")
                if walk.touched_memories:
                    _refresh(client, selection, walk.touched_memories)


@commands.command(rich_help_panel=PANEL)
def resolve(
    conflict: Annotated[str, typer.Argument(metavar="CONFLICT", help="Its number or its id.")],
    action: Annotated[vocabulary.Choice, typer.Argument(metavar="ACTION")],
    content: Annotated[str | None, typer.Option(metavar="TEXT", help="For manual: replaces both memories.")] = None,
    type: Annotated[vocabulary.MemoryType | None, choice("--type", among=vocabulary.MemoryType)] = None,
    note: Note = None,
    org: Org = None,
    as_json: AsJson = False,
) -> None:
    """Resolve one conflict without being asked anything."""
    if bool(content) != (action == "manual"):
        raise typer.BadParameter("The action manual needs it, and no other takes it.", param_hint="--content")
    with connected(org) as client:
        fields = {"action": action, "manual_content": content, "manual_type": type, "note": note}
        reply = client.post(f"/api/conflicts/{_id_of(client, conflict)}/resolve", fields)
        if as_json:
            print_json(reply)
        else:
            show_resolution(reply)
        _refresh(client, Selection(), [reply["old"]["id"], reply["new"]["id"]], quietly=as_json)


@commands.command(rich_help_panel=PANEL)
def undo(
    decision_id: Annotated[UUID, typer.Argument(metavar="DECISION_ID")],
    note: Note = None,
    org: Org = None,
    as_json: AsJson = False,
) -> None:
    """Revert a decision: a resolution, a write, or an earlier undo."""
    with connected(org) as client:
        reply = client.post(f"/api/decisions/{decision_id}/undo", {"note": note})
        if as_json:
            print_json(reply)
        else:
            say("Undone.", "green")
            for change in reply["changes"]:
                say(f"{change['memory']} was {change['before']} and is now {change['after']}.")
            say(f"To redo: tiebreak undo {reply['decision_id']}", "dim")
        _refresh(client, Selection(), None, quietly=as_json)


def _open_conflicts(client: Client, severity: str | None, **filters: str | None) -> Iterator[dict[str, Any]]:
    """A severity at a time, so that a limit cuts off the least serious."""
    for each in [severity] if severity else get_args(vocabulary.Severity):
        yield from client.each("/api/conflicts", status="open", severity=each, limit=PAGE, **filters)


def _urgency(conflict: dict[str, Any]) -> tuple[int, bool, int]:
    holds_write = "held" in (conflict["old"]["status"], conflict["new"]["status"])
    return get_args(vocabulary.Severity).index(conflict["severity"]), not holds_write, conflict["number"]


def _show_in_brief(conflict: dict[str, Any]) -> None:
    sides = conflict["old"], conflict["new"]
    excerpts = diff_excerpts(*(" ".join(side["content"].split()) for side in sides))
    table = Table.grid(padding=(0, 1))
    for name, side, excerpt in zip("AB", sides, display.marked(*excerpts), strict=True):
        table.add_row(line(f"{name}, held:" if side["status"] == "held" else f"{name}:", "dim"), excerpt)
    console.print(display.heading(conflict))
    advice = display.dotted(conflict["id"], f"recommended: {conflict['recommendation']}")
    display.show_indented(table, line(advice, "dim"))
    console.print()


def _refresh(
    client: Client, selection: Selection, memory_ids: Collection[str] | None, *, quietly: bool = False
) -> None:
    """The decision stands whatever happens here, so a failure is only a warning."""
    try:
        for path in Files(client).refresh(selection, memory_ids=memory_ids):
            if not quietly:
                say(f"Refreshed {path}", "dim")
    except ClientError as error:
        warn(f"The saved files were not refreshed. {error}")


def _id_of(client: Client, conflict: str) -> UUID:
    if (number := conflict.removeprefix("#")).isdecimal():
        if not (found := next(client.each("/api/conflicts", number=number), None)):
            fail(f"There is no conflict {number}.")
        conflict = found["id"]
    try:
        return UUID(conflict)
    except ValueError:
        raise typer.BadParameter("Give a conflict's number or its id.", param_hint="CONFLICT") from None
