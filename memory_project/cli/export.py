"""`tiebreak export`."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from time import sleep
from typing import Annotated

import typer

from memory_project.cli.disk import PIPE
from memory_project.cli.display import say, warn
from memory_project.cli.files import MEMORY_ROUTE, Files
from memory_project.cli.memories import PANEL
from memory_project.cli.options import ForAgent, ForUser, ForWorkflow, Selection
from memory_project.cli.support import AsJson, Org, connected, print_json, safe
from memory_project.client import Client, ClientError

commands = typer.Typer()


@commands.command(rich_help_panel=PANEL)
def export(
    output: Annotated[Path, typer.Option("--output", "-o", help="A file, or - to print it.")] = Path("MEMORY.md"),
    watch: Annotated[bool, typer.Option("--watch", help="Keep the file up to date until Ctrl-C.")] = False,
    interval: Annotated[float, typer.Option(metavar="SECONDS", min=0.1, max=86_400, help="For --watch.")] = 5,
    force: Annotated[bool, typer.Option("--force", help="Replace a file that Tiebreak did not write.")] = False,
    agent: ForAgent = None,
    workflow: ForWorkflow = None,
    user_id: ForUser = None,
    org: Org = None,
    as_json: AsJson = False,
) -> None:
    """Save the active memories as MEMORY.md. Resolving conflicts refreshes it."""
    selection = Selection(agent, workflow, user_id)
    if output == PIPE and (watch or as_json):
        raise typer.BadParameter("--watch and --json need a file.", param_hint="--output")

    def announce(changed: bool) -> None:
        if as_json:
            print_json({"path": str(output.absolute()), "changed": changed})
        else:
            say(f"Saved {output}{selection}." if changed else f"{output} is up to date.")

    with connected(org) as client:
        if output == PIPE:
            _print_memories(client, selection)
            return
        files = Files(client)
        announce(files.save_memories(output, selection, force=force))
        if watch:
            warn("Watching for changes. Ctrl-C stops.")
            with suppress(KeyboardInterrupt):
                for _ in _changes(files, output, selection, interval):
                    announce(True)


def _print_memories(client: Client, selection: Selection) -> None:
    with client.stream("GET", MEMORY_ROUTE, params=selection.filters) as response:
        for text in response.iter_text():
            sys.stdout.write(safe(text))


def _changes(files: Files, path: Path, selection: Selection, interval: float) -> Iterator[Path]:
    """Yields each time the file is rewritten, and outlasts a restart of the server."""
    is_down = False
    while True:
        sleep(interval)
        try:
            if files.save_memories(path, selection):
                yield path
            is_down = False
        except ClientError as error:
            if not error.is_temporary:
                raise
            if not is_down:
                warn(f"{error} Still trying.")
            is_down = True
