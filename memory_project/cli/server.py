"""Commands that run where Tiebreak is installed and use its database directly."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from memory_project.cli.display import progress_bars
from memory_project.cli.support import fail, on_the_server
from memory_project.home import Home
from memory_project.stack.application import Part, address, command_for
from memory_project.stack.processes import StackError

PANEL = "On the server"

commands = typer.Typer()
org = typer.Typer(help="Manage organisations.", no_args_is_help=True)
commands.add_typer(org, name="org", rich_help_panel=PANEL)

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=1, max=65535)]


class MemberRole(StrEnum):
    ADMIN = "admin"
    REVIEWER = "reviewer"
    VIEWER = "viewer"


@contextmanager
def _database(*, create: bool = False) -> Iterator[str]:
    import psycopg

    from memory_project.stack.servers import database_at_hand

    try:
        with database_at_hand(Home.locate(), create=create) as url:
            os.environ["DATABASE_URL"] = url
            yield url
    except (StackError, OSError, psycopg.OperationalError) as error:
        fail(str(error))


@commands.command(rich_help_panel=PANEL)
def up(
    demo: Annotated[bool, typer.Option("--demo", help="Load a sample team with conflicts waiting.")] = False,
    host: Host = "127.0.0.1",
    port: Port = 8000,
) -> None:
    """Run everything in the foreground: database, broker, web server, workers and beat."""
    from memory_project.stack.supervisor import run_stack

    try:
        run_stack(host=host, port=port, demo=demo)
    except StackError as error:
        fail(str(error))


@commands.command(rich_help_panel=PANEL)
def run(part: Part, host: Host = "127.0.0.1", port: Port = 8000) -> None:
    """Run one part, against DATABASE_URL and REDIS_URL. `prepare` migrates and fetches the models, then exits."""
    known = Home.locate().running_stack() | dict(os.environ)
    if missing := [name for name in ("DATABASE_URL", "REDIS_URL") if not known.get(name)]:
        fail(f"Set {' and '.join(missing)}, or use `tiebreak up`, which starts servers of its own.")
    command = command_for(part, bind=address(host, port))
    os.execvp(command[0], command)


@org.command("create")
def create_organisation(name: str, as_json: Annotated[bool, typer.Option("--json")] = False) -> None:
    """Create an organisation and print its first admin key."""
    with _database(), on_the_server():
        from accounts.services.organisations import create_organisation_with_key

        organisation, secret = create_organisation_with_key(name=name)
    if as_json:
        typer.echo(json.dumps({"org_id": str(organisation.pk), "api_key": secret}))
    else:
        typer.echo(f"Created {organisation.name} ({organisation.pk}).\nAdmin key, shown this once: {secret}")


@commands.command(rich_help_panel=PANEL)
def invite(
    email: str,
    organisation: Annotated[str, typer.Option("--org", help="The organisation's name.")],
    role: Annotated[
        MemberRole | None, typer.Option(help="For a newcomer; reviewer by default. Members keep theirs.")
    ] = None,
) -> None:
    """Print a one-time link to join an organisation or to reset a password. With passwords off, it signs in."""
    with _database(), on_the_server():
        from accounts.actors import Actor
        from accounts.services import links
        from accounts.services.members import member_with_email
        from accounts.services.organisations import organisation_named

        actor = Actor.system(organisation_named(organisation))
        typer.echo(links.invite(actor=actor, email=email, role=role or ""))
        if role and (member := member_with_email(actor, email)) and member.role != role:
            typer.echo(f"{email} is a member and stays {member.role}. Change a role on the Members page.", err=True)


@commands.command(rich_help_panel=PANEL)
def reembed() -> None:
    """Remake the stored vectors with the configured embedding model. Safe to interrupt and repeat."""
    with _database(), on_the_server():
        from memories.services import vectors

        total = vectors.memories_to_reembed().count()
        with progress_bars() as progress:
            task = progress.add_task("Embedding", total=total)
            for done in vectors.reembed():
                progress.advance(task, done)
        typer.echo(f"Embedded {total} memories with {vectors.embedder().name}.")


@commands.command(rich_help_panel=PANEL)
def doctor(
    judge: Annotated[bool, typer.Option("--judge", help="Instead, try the judge on two sample memories.")] = False,
) -> None:
    """Verify that the stored data keeps Tiebreak's invariants. Exits with 1 if it does not."""
    if judge:
        _try_the_judge()
        return
    with _database(), on_the_server():
        from conflicts.models import PendingCheck
        from memory_project.doctor import examine

        examinations = list(examine())
        pending = PendingCheck.objects.count()
    for found in examinations:
        typer.echo(
            f"BROKEN  {found.invariant}: {', '.join(found.offenders)}"
            if found.offenders
            else f"ok      {found.invariant}"
        )
    typer.echo(f"Checks pending: {pending}")
    if any(found.offenders for found in examinations):
        raise typer.Exit(1)


def _try_the_judge() -> None:
    with on_the_server():
        from conflicts.judges import build_judge
        from conflicts.judges.base import JudgeError
        from memories.hub import ModelUnavailable
        from memory_project.health import probe_judge

        try:
            probe_judge()
        except (JudgeError, ModelUnavailable) as error:
            fail(str(error))
        typer.echo(f"ok      {build_judge().label} answers")


@commands.command(rich_help_panel=PANEL)
def backup(file: Annotated[Path, typer.Argument(dir_okay=False)]) -> None:
    """Save all data of all organisations to a new file. Works whether Tiebreak is running or not."""
    from memory_project.stack import backups

    with _database() as url:
        backups.back_up(url, file)
    typer.echo(f"Saved {file}.")


@commands.command(rich_help_panel=PANEL)
def restore(file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)]) -> None:
    """Load a backup into a new TIEBREAK_HOME, or into an empty DATABASE_URL."""
    from memory_project.stack import backups

    with _database(create=True) as url:
        backups.restore(url, file)
    typer.echo(f"Restored {file}. Start Tiebreak with `tiebreak up`.")
