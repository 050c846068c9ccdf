"""`tiebreak mcp`."""

from functools import partial
from typing import Annotated

import typer

from memory_project import vocabulary
from memory_project.cli.connection import open_client
from memory_project.cli.memories import PANEL
from memory_project.cli.options import InWorkflow, user
from memory_project.cli.support import Org

commands = typer.Typer()


@commands.command(rich_help_panel=PANEL)
def mcp(
    agent: Annotated[
        str, typer.Option("--agent", "-a", metavar="NAME", envvar="TIEBREAK_AGENT", help="The agent that it acts as.")
    ],
    workflow: InWorkflow = None,
    role: Annotated[vocabulary.AgentRole | None, typer.Option(help="The role of every write.")] = None,
    user_id: Annotated[str | None, user("The only end user it serves. By default, each call may name one.")] = None,
    org: Org = None,
) -> None:
    """Serve an agent's memory tools over MCP, on standard input and output."""
    # To the API, an admin key that names no agent is asking for everyone's notices.
    if not (agent := agent.strip()):
        raise typer.BadParameter("Name the agent.", param_hint="--agent")
    from memory_project.mcp_server import build_server

    build_server(partial(open_client, org), agent=agent, workflow=workflow, role=role, user_id=user_id).run()
