"""`tiebreak policy`."""

from typing import Annotated, Any

import typer
from rich.table import Table

from memory_project import vocabulary
from memory_project.cli.display import console, line, say
from memory_project.cli.support import AsJson, Org, connected, fail, print_json
from memory_project.client import Client

PANEL = "Settings"

# Not from TIEBREAK_WORKFLOW: what a policy governs should be plain from the command that set it.
Workflow = Annotated[
    str | None, typer.Option("--workflow", "-w", metavar="NAME", help="By default, the organisation's own policy.")
]

commands = typer.Typer()


@commands.command(rich_help_panel=PANEL)
def policy(
    name: Annotated[vocabulary.PolicyName | None, typer.Argument(help="The policy to set.")] = None,
    workflow: Workflow = None,
    webhook_url: Annotated[
        str | None, typer.Option(metavar="URL", help='Gets a POST for each held write. Kept unless given; "" drops it.')
    ] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Delete the policy, so that the wider one applies.")] = False,
    org: Org = None,
    as_json: AsJson = False,
) -> None:
    """Show the policies, or set what happens when a write contradicts a memory."""
    if name and clear:
        raise typer.BadParameter("Name a policy or clear it, not both.", param_hint="--clear")
    if webhook_url is not None and not name:
        raise typer.BadParameter("Name the policy that it goes with.", param_hint="--webhook-url")
    with connected(org) as client:
        policies = _by_workflow(client)
        present = policies.get(workflow or None)
        if name:
            url = present["webhook_url"] if present and webhook_url is None else webhook_url
            client.put("/api/policies", {"policy": name, "workflow": workflow, "webhook_url": url})
        elif clear:
            if not present:
                fail(f"{f'The workflow {workflow}' if workflow else 'The organisation'} has no policy of its own.")
            client.delete(f"/api/policies/{present['id']}")
        if name or clear:
            policies = _by_workflow(client)
    shown = [each for its_workflow, each in policies.items() if not workflow or its_workflow in (workflow, None)]
    if as_json:
        print_json({"results": shown})
    else:
        _show(shown)


def _by_workflow(client: Client) -> dict[str | None, dict[str, Any]]:
    return {policy["workflow"]: policy for policy in client.each("/api/policies", limit=500)}


def _show(policies: list[dict[str, Any]]) -> None:
    if all(policy["workflow"] for policy in policies):
        policies = [{"workflow": None, "policy": "ignore", "webhook_url": None}, *policies]
    table = Table("Applies to", "Policy", "Webhook", box=None, pad_edge=False)
    for policy in sorted(policies, key=lambda policy: policy["workflow"] or ""):
        subject = f"workflow {policy['workflow']}" if policy["workflow"] else "organisation"
        table.add_row(line(subject), line(policy["policy"]), line("yes" if policy["webhook_url"] else "no"))
    console.print(table)
    if all(policy["policy"] == "ignore" for policy in policies):
        say("Writes are not checked. To check each one: tiebreak policy flag_for_review", "dim")
