"""The `tiebreak` command. Commands import Django and the models only when they run, so that it starts quickly."""

import os

import typer

from memory_project.cli import daily, evaluate, export, mcp, memories, policies, review, server, transfer, users

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memory_project.settings")

app = typer.Typer(
    help="Catch and settle contradictions between AI agents' memories.",
    no_args_is_help=True,
    add_completion=False,
    # A traceback's locals would show keys and memories.
    pretty_exceptions_enable=False,
)

server.commands.command(rich_help_panel=server.PANEL)(evaluate.evaluate)
for module in (memories, export, mcp, review, daily, policies, transfer, users, server):
    app.add_typer(module.commands)
