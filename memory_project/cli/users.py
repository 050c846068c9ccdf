"""`tiebreak export-user` and `erase-user`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from memory_project.cli.disk import PIPE, FileError, private_output
from memory_project.cli.display import count, line, say, warn
from memory_project.cli.files import Files, refresh_files
from memory_project.cli.options import Selection, named_user
from memory_project.cli.support import UNSAFE, AsJson, Org, connected, print_json

PANEL = "End users"

UserId = Annotated[str, typer.Argument(metavar="USER_ID", callback=named_user)]

commands = typer.Typer()


@commands.command(rich_help_panel=PANEL)
def export_user(
    user_id: UserId,
    file: Annotated[Path | None, typer.Argument(dir_okay=False, help="Standard output by default.")] = None,
    org: Org = None,
) -> None:
    """Export one end user's memories of every status, as JSON Lines."""
    with connected(org) as client, client.stream("GET", "/api/export/user", params={"user_id": user_id}) as response:
        if file is None or file == PIPE:
            for text in response.iter_text():
                # JSON's own escapes, so that a terminal obeys nothing and a program reads the exact text.
                sys.stdout.buffer.write(UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text).encode())
            return
        exported = 0
        with private_output(file) as output:
            for piece in response.iter_bytes():
                output.write(piece)
                exported += piece.count(b"\n")
    say(f"Exported {count(exported, 'memory', 'memories')} of the user {user_id} to {file}.")


@commands.command(rich_help_panel=PANEL)
def erase_user(
    user_id: UserId,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    org: Org = None,
    as_json: AsJson = False,
) -> None:
    """Erase one end user's memories and their id, and revoke the keys pinned to them. This is final."""
    with connected(org) as client:
        if not yes:
            question = f"Erase every memory of the user {user_id} at {client.url}? This cannot be undone."
            typer.confirm(line(question).plain, abort=True, err=True)
        reply = client.post("/api/memories/erase", {"user_id": user_id})
        if as_json:
            print_json(reply)
        elif reply["erased"]:
            say(f"Erased {count(reply['erased'], 'memory', 'memories')} of the user {user_id}.", "green")
        else:
            say(f"The user {user_id} had no memories to erase.")
        try:
            Files(client).forget(user_id)
        except FileError as error:
            warn(f"The files saved for this user were not all deleted. {error}")
        refresh_files(client, Selection(), None, quietly=as_json)
    if reply["erased"] and not as_json:
        say("Earlier backups, full exports and saved summaries may still quote them.", "dim")
