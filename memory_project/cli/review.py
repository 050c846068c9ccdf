"""`tiebreak conflicts`, `resolve` and `undo`."""

from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Any, get_args
from uuid import UUID

import typer
from rich.table import Table

from conflicts.diff import diff_excerpts
from memory_project import vocabulary
from memory_project.cli import display
from memory_project.cli.display import console, count, line, say
from memory_project.cli.files import refresh_files
from memory_project.cli.options import Day, Note, OnlyAgent, OnlyUser, OnlyWorkflow, Selection, choice, time, user
from memory_project.cli.support import AsJson, Org, connected, fail, print_json
from memory_project.cli.walk import Walk, show_resolution
from memory_project.client import Client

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
    user_id: OnlyUser = None,
    org: Org = None,
    as_json: Annotated[bool, typer.Option("--json", help="List them as JSON.")] = False,
) -> None:
    """Walk through the open conflicts side by side, and resolve them."""
    selection = Selection(agent, workflow, user_id)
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
            walk = Walk(client, (conflict["id"] for conflict in found), user_id)
            try:
                walk.run()
            finally:
                say(f"Resolved {len(walk.resolved):,} of {count(len(found), 'conflict')}{where}.", "bold")
                if walk.touched_memories:
                    refresh_files(client, selection, walk.touched_memories)


@commands.command(rich_help_panel=PANEL)
def resolve(
    conflict: Annotated[str, typer.Argument(metavar="CONFLICT", help="Its number or its id.")],
    action: Annotated[vocabulary.Choice, typer.Argument(metavar="ACTION")],
    content: Annotated[str | None, typer.Option(metavar="TEXT", help="For manual: replaces both memories.")] = None,
    type: Annotated[vocabulary.MemoryType | None, choice("--type", among=vocabulary.MemoryType)] = None,
    valid_from: Annotated[str | None, time("For manual: from when the replacement is true.")] = None,
    valid_to: Annotated[str | None, time("For manual: when it stops being true.")] = None,
    changed_at: Annotated[str | None, time("For keep_both: the old memory ends here, and the new one begins.")] = None,
    user_id: Annotated[str | None, user("The end user whose conflict it must be.")] = None,
    note: Note = None,
    org: Org = None,
    as_json: AsJson = False,
) -> None:
    """Resolve one conflict without being asked anything."""
    if bool(content) != (action == "manual"):
        raise typer.BadParameter("The action manual needs it, and no other takes it.", param_hint="--content")
    if action != "manual" and (valid_from, valid_to) != (None, None):
        raise typer.BadParameter("Only the action manual takes them.", param_hint="--valid-from and --valid-to")
    manual = {
        "manual_content": content,
        "manual_type": type,
        "manual_valid_from": valid_from,
        "manual_valid_to": valid_to,
    }
    with connected(org) as client:
        route = f"/api/conflicts/{_id_of(client, conflict, user_id)}"
        if user_id and client.get(route, params={"user_id": user_id})["new"]["user_id"] != user_id:
            fail(f"This conflict is not about the user {user_id}.")
        fields = {"action": action, "changed_at": changed_at, "note": note, "user_id": user_id}
        reply = client.post(f"{route}/resolve", fields | manual)
        if as_json:
            print_json(reply)
        else:
            show_resolution(reply)
        refresh_files(client, Selection(), [reply["old"]["id"], reply["new"]["id"]], quietly=as_json)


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
                now = ", ".join(filter(None, [change["after"], display.period(change)]))
                say(f"{change['memory']} was {change['before']} and is now {now}.")
            say(f"To redo: tiebreak undo {reply['decision_id']}", "dim")
        refresh_files(client, Selection(), None, quietly=as_json)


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
    advice = display.dotted(
        conflict["id"], display.about(conflict["new"]), f"recommended: {conflict['recommendation']}"
    )
    display.show_indented(table, line(advice, "dim"))
    console.print()


def _id_of(client: Client, conflict: str, user_id: str | None) -> UUID:
    if (number := conflict.removeprefix("#")).isdecimal():
        if not (found := next(client.each("/api/conflicts", number=number, user_id=user_id), None)):
            fail(f"There is no conflict {number}{Selection(user_id=user_id)}.")
        conflict = found["id"]
    try:
        return UUID(conflict)
    except ValueError:
        raise typer.BadParameter("Give a conflict's number or its id.", param_hint="CONFLICT") from None
