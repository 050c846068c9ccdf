"""`tiebreak remember` and `tiebreak recall`."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import typer
from rich.table import Table

from memory_project import vocabulary
from memory_project.cli.display import console, heading, line, memory_view, plain, say, show_indented, warn
from memory_project.cli.options import (
    AboutUser,
    AsAgent,
    ForUser,
    ForWorkflow,
    InWorkflow,
    choice,
    json_object,
    time,
    time_to_search,
)
from memory_project.cli.support import AsJson, ExitCode, Org, connected, fail, print_json
from memory_project.client import ApiError, Client, ClientError

PANEL = "Memories"
DEFAULT_AGENT = "cli"

commands = typer.Typer()


@commands.command(rich_help_panel=PANEL)
def remember(
    content: Annotated[str, typer.Argument(metavar="TEXT", help="What to remember, or - to read standard input.")],
    type: Annotated[vocabulary.MemoryType, choice("--type", "-t", among=vocabulary.MemoryType)] = "fact",
    confidence: Annotated[float | None, typer.Option("--confidence", "-c", min=0, max=1)] = None,
    source: Annotated[str | None, typer.Option("--source", "-s", help="The tool or person that it came from.")] = None,
    provenance: Annotated[
        vocabulary.Provenance | None, choice("--provenance", "-p", among=vocabulary.Provenance)
    ] = None,
    role: Annotated[vocabulary.AgentRole | None, choice("--role", among=vocabulary.AgentRole)] = None,
    scope: Annotated[vocabulary.Scope, typer.Option(help="Only its agent recalls a private memory.")] = "team",
    tags: Annotated[str, typer.Option(metavar="A,B", show_default=False)] = "",
    stated_at: Annotated[str | None, time("When it was said. By default, now.")] = None,
    expires_at: Annotated[str | None, time("When recall stops returning it.")] = None,
    supersedes: Annotated[str | None, typer.Option(metavar="ID", help="The memory that this one replaces.")] = None,
    fact_key: Annotated[
        str | None, typer.Option(metavar="KEY", help="Your name for the fact. It replaces the key's last memory.")
    ] = None,
    metadata: Annotated[dict[str, Any] | None, json_object("Your own, up to 8 KB. It is never judged.")] = None,
    valid_from: Annotated[str | None, time("From when it is true.")] = None,
    valid_to: Annotated[str | None, time("The first moment at which it is no longer true.")] = None,
    wait: Annotated[
        int, typer.Option(metavar="SECONDS", min=0, help="If the write is held, wait this long for the decision.")
    ] = 0,
    agent: AsAgent = None,
    workflow: InWorkflow = None,
    user_id: AboutUser = None,
    org: Org = None,
    as_json: AsJson = False,
) -> None:
    """Write a memory. Exits with 3 if the policy blocks it, unless a reviewer releases it during --wait."""
    memory = {
        "content": _standard_input() if content == "-" else content,
        "type": type,
        "confidence": confidence,
        "source": source,
        "provenance": provenance,
        "role": role,
        "scope": scope,
        "tags": [tag.strip() for tag in tags.split(",") if tag.strip()],
        "stated_at": stated_at,
        "expires_at": expires_at,
        "supersedes": supersedes,
        "fact_key": fact_key,
        "metadata": metadata,
        "valid_from": valid_from,
        "valid_to": valid_to,
        "workflow": workflow,
        "user_id": user_id,
    }
    with connected(org) as client:
        reply = _send_as(agent, client.write, memory)
        if not as_json:
            _show_write(reply)
        if wait and reply["memory"]["status"] == "held":
            reply["memory"] = _after_waiting(client, reply["memory"], wait, quietly=as_json)
    if as_json:
        print_json(reply)
    if vocabulary.is_blocked(reply) and reply["memory"]["status"] != "active":
        raise typer.Exit(ExitCode.BLOCKED.value)


@commands.command(rich_help_panel=PANEL)
def recall(
    query: Annotated[str, typer.Argument(metavar="QUERY")],
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=100)] = 10,
    type: Annotated[vocabulary.MemoryType | None, choice("--type", "-t", among=vocabulary.MemoryType)] = None,
    tags: Annotated[list[str] | None, typer.Option("--tag", metavar="TAG", help="Repeat it to need several.")] = None,
    metadata: Annotated[dict[str, Any] | None, json_object("Only those whose metadata contains this.")] = None,
    min_score: Annotated[float | None, typer.Option(min=0, max=1, help="Leave out weaker matches.")] = None,
    valid_at: Annotated[str | None, time_to_search("What was true then.")] = None,
    as_of: Annotated[str | None, time_to_search("What was active then.")] = None,
    agent: AsAgent = None,
    workflow: ForWorkflow = None,
    user_id: ForUser = None,
    org: Org = None,
    as_json: AsJson = False,
) -> None:
    """Search what is true now by words and meaning, best first."""
    search = {"query": query, "limit": limit, "as_of": as_of, "workflow": workflow, "user_id": user_id}
    filters = {"type": type, "tags": tags, "metadata": metadata, "min_score": min_score, "valid_at": valid_at}
    with connected(org) as client:
        reply = _send_as(agent, partial(client.post, "/api/recall"), search | filters)
    if as_json:
        print_json(reply)
    elif reply["results"]:
        console.print(_hits(reply["results"]))
    elif any(filters.values()):
        say("No memories match these filters.")
    elif user_id and not as_of:
        say(f"No memories for the user {user_id}.")
    else:
        say("No memories were active then." if as_of else "No memories yet. Write one with `tiebreak remember TEXT`.")


def _standard_input() -> str:
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig").rstrip("\r\n")
    except UnicodeDecodeError:
        fail("Standard input is not valid UTF-8.", ExitCode.USAGE)


def _send_as(agent: str | None, send: Callable[[dict[str, Any]], Any], body: dict[str, Any]) -> Any:
    try:
        return send(body | {"agent": agent or DEFAULT_AGENT})
    except ApiError as error:
        if agent or error.status != 403 or "pinned to the agent" not in str(error):
            raise
        return send(body)  # A pinned key refuses the default name, and supplies its own.


def _show_write(reply: dict[str, Any]) -> None:
    memory = reply["memory"]
    if vocabulary.is_blocked(reply):
        rule = vocabulary.rule_behind(reply)
        blocker = f"rule “{rule}”" if rule else f"policy {reply['policy']}"
        say(f"Blocked by the {blocker}: {memory['id']}", "bold red")
    else:
        say(f"{'Already known' if reply['duplicate'] else 'Remembered'}: {memory['id']}", "bold green")
    say(vocabulary.standing_of(memory))
    for conflict in reply["conflicts"]:
        console.print()
        console.print(heading(conflict))
        show_indented(memory_view(vocabulary.other_side(conflict, memory)))
        say(f"Review: {conflict['review_url']}")
    for replaced in reply.get("superseded", []):
        say(f"Superseded {replaced['id']}. To undo: tiebreak undo {reply['decision_id']}")


def _after_waiting(client: Client, memory: dict[str, Any], seconds: int, *, quietly: bool) -> dict[str, Any]:
    """The held memory once it is decided, or when the time is up.

    The write is stored by now, so a failure must not hide its reply or read as a reason to write it again.
    """
    try:
        memory = client.memory(memory["id"], user_id=memory.get("user_id"), wait=seconds).raw
    except ClientError as error:
        warn(f"Stopped waiting. {error}")
        return memory
    if not quietly:
        undecided = f"Nobody decided within {seconds} s, and it is still held."
        say(undecided if memory["status"] == "held" else f"Decided. {vocabulary.standing_of(memory)}", "bold")
    return memory


def _hits(hits: list[dict[str, Any]]) -> Table:
    table = Table.grid(padding=(1, 2))
    table.add_column(justify="right", no_wrap=True)
    table.add_column(overflow="fold")
    for hit in hits:
        score = line(f"{hit['score']:.2f}", "cyan")
        if hit["disputed"]:
            score.append_text(plain("\ndisputed", "yellow"))
        table.add_row(score, memory_view(hit))
    return table
