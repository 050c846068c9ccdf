"""Commands that run where Tiebreak is installed and use its database directly."""

import json
from enum import StrEnum
from typing import Annotated

import typer

from memory_project.cli.support import fail, on_the_server

PANEL = "On the server"

commands = typer.Typer()
org = typer.Typer(help="Manage organisations.", no_args_is_help=True)
commands.add_typer(org, name="org", rich_help_panel=PANEL)


class MemberRole(StrEnum):
    ADMIN = "admin"
    REVIEWER = "reviewer"
    VIEWER = "viewer"


@commands.command(rich_help_panel=PANEL)
def up(
    demo: Annotated[bool, typer.Option("--demo", help="Load a sample team with conflicts waiting.")] = False,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
) -> None:
    """Run everything in the foreground: database, broker, web server, worker and beat."""
    from memory_project.stack.processes import StackError
    from memory_project.stack.supervisor import run_stack

    try:
        run_stack(host=host, port=port, demo=demo)
    except StackError as error:
        fail(str(error))


@org.command("create")
def create_organisation(name: str, as_json: Annotated[bool, typer.Option("--json")] = False) -> None:
    """Create an organisation and print its first admin key."""
    with on_the_server():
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
    role: Annotated[MemberRole | None, typer.Option(help="By default a member's present role, or reviewer.")] = None,
) -> None:
    """Print a one-time link to join an organisation or to reset a password."""
    with on_the_server():
        from accounts.actors import Actor
        from accounts.services import links
        from accounts.services.organisations import organisation_named

        typer.echo(links.invite(actor=Actor.system(organisation_named(organisation)), email=email, role=role or ""))


@commands.command(rich_help_panel=PANEL)
def reembed() -> None:
    """Remake the stored vectors with the configured embedding model. Safe to interrupt and repeat."""
    with on_the_server():
        from memory_project.stack.startup import reembed_with_progress

        typer.echo(f"Embedded {reembed_with_progress()} memories.")
