"""`tiebreak scan`, `daily-summary` and `schedule`."""

from datetime import timedelta
from pathlib import Path
from time import sleep
from typing import Annotated, Any

import typer
from rich.progress import BarColumn, MofNCompleteColumn, SpinnerColumn, TextColumn

from memory_project.cli import policies
from memory_project.cli.display import console, count, moment, plain, progress_bars, say, warn
from memory_project.cli.files import Files
from memory_project.cli.options import Day, OnlyAgent, OnlyUser, OnlyWorkflow, Selection
from memory_project.cli.review import HOW_TO_RESOLVE, PANEL
from memory_project.cli.support import AsJson, ExitCode, Org, connected, fail, print_json
from memory_project.client import Client

FIRST_PAUSE = 0.1
LONGEST_PAUSE = 2

commands = typer.Typer()
schedule = typer.Typer(help="Have the server run the daily summary by itself.", no_args_is_help=True)
commands.add_typer(schedule, name="schedule", rich_help_panel=policies.PANEL)


@commands.command(rich_help_panel=PANEL)
def daily_summary(
    day: Day = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Save the summary in this file.")] = None,
    agent: OnlyAgent = None,
    workflow: OnlyWorkflow = None,
    user_id: OnlyUser = None,
    org: Org = None,
    as_json: AsJson = False,
) -> None:
    """Scan a day, today by default, and save its summary and its conflict report."""
    with connected(org) as client:
        body = {"date": day, **Selection(agent, workflow, user_id).filters}
        summary = wait_for(client, "/api/summaries", client.post("/api/summaries", body))
        # A pinned key narrows the summary to its own agent, workflow or user.
        files, selection = Files(client), Selection(summary["agent"], summary["workflow"], summary.get("user_id"))
        report = files.save_report(summary["date"], selection)
        output = output or files.summary_path(summary["date"], selection)
        files.save_text(output, summary["text"])
    if as_json:
        print_json(summary | {"summary_path": str(output.absolute()), "report_path": str(report)})
        return
    console.print(plain(summary["text"]), soft_wrap=not console.is_terminal)
    say(f"Summary: {output}", "dim")
    say(f"Conflict report: {report}", "dim")
    _warn_of_gaps(summary["scan"])
    if summary["conflict_count"]:
        say(f"! {summary['conflict_count']} conflict(s) detected. {HOW_TO_RESOLVE}", "bold yellow")
    else:
        say("No conflicts detected.", "green")


@commands.command(rich_help_panel=PANEL)
def scan(
    day: Day = None,
    everything: Annotated[bool, typer.Option("--all", help="The whole store, in place of a day.")] = False,
    wait: Annotated[bool, typer.Option(help="Wait for it to finish.")] = True,
    agent: OnlyAgent = None,
    workflow: OnlyWorkflow = None,
    user_id: OnlyUser = None,
    org: Org = None,
    as_json: AsJson = False,
) -> None:
    """Look for conflicts among a day's memories, today's by default, whatever the policy."""
    selection = Selection(agent, workflow, user_id)
    with connected(org) as client:
        scan = client.post("/api/scans", {"date": day, "all": everything, **selection.filters})
        if wait:
            scan = wait_for(client, "/api/scans", scan)
    if as_json:
        print_json(scan)
    elif not wait:
        say(f"The scan has started: {scan['url']}")
    else:
        scanned = count(scan["progress"]["done"], "memory", "memories")
        when = f" of {scan['date']}" if scan["date"] else ""
        say(f"Scanned {scanned}{when}{selection} and found {count(scan['found'], 'new conflict')}.")
        _warn_of_gaps(scan)
        if scan["found"]:
            say(HOW_TO_RESOLVE, "bold yellow")


@schedule.command("enable")
def enable_schedule(
    at: Annotated[str | None, typer.Option("--time", metavar="HH:MM", help="By default, as it was.")] = None,
    time_zone: Annotated[str | None, typer.Option(metavar="ZONE", help="Such as Europe/Berlin.")] = None,
    org: Org = None,
    as_json: AsJson = False,
) -> None:
    """Scan and summarise every day."""
    with connected(org) as client:
        _show_schedule(client.put("/api/schedule", {"enabled": True, "time": at, "time_zone": time_zone}), as_json)


@schedule.command("status")
def schedule_status(org: Org = None, as_json: AsJson = False) -> None:
    """Show when it runs."""
    with connected(org) as client:
        _show_schedule(client.get("/api/schedule"), as_json)


@schedule.command("disable")
def disable_schedule(org: Org = None, as_json: AsJson = False) -> None:
    """Stop running it. The time is kept."""
    with connected(org) as client:
        _show_schedule(client.put("/api/schedule", {"enabled": False}), as_json)


def wait_for(client: Client, route: str, job: dict[str, Any]) -> dict[str, Any]:
    """Follow a scan or a summary until it is done, with its progress on a terminal."""
    columns = SpinnerColumn(), BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}")
    pause, last_error = FIRST_PAUSE, None
    try:
        with progress_bars(*columns) as bar:
            task = bar.add_task("")
            while job["status"] in ("queued", "running"):
                scan = job.get("scan", job)
                bar.update(task, completed=scan["progress"]["done"], total=scan["progress"]["total"])
                bar.update(task, description=_stage(scan))
                if scan["error"] and scan["error"] != last_error:
                    warn(last_error := scan["error"])
                sleep(pause)
                pause = min(pause * 1.3, LONGEST_PAUSE)
                job = client.get(f"{route}/{job['id']}", params={"user_id": job.get("user_id")})
    except KeyboardInterrupt:
        fail(f"It goes on without you: {job['url']}", ExitCode.INTERRUPTED)
    if job["status"] != "done":
        fail(f"{job['error'] or 'The scan was cancelled.'} See {job['url']}")
    return job


def _stage(scan: dict[str, Any]) -> str:
    if scan["status"] != "running":
        return "Waiting for the worker" if scan["status"] == "queued" else "Summarising"
    seconds = scan["progress"]["seconds_left"]
    return "Scanning" if seconds is None else f"Scanning, {timedelta(seconds=seconds)} left"


def _warn_of_gaps(scan: dict[str, Any]) -> None:
    if scan["unsupported"]:
        warn(f"Not checked: {count(scan['unsupported'], 'memory', 'memories')} in a language the judge cannot read.")
    if scan["degraded"]:
        warn(f"A fallback judge read {count(scan['degraded'], 'memory', 'memories')}, because the usual one failed.")


def _show_schedule(schedule: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(schedule)
        return
    if schedule["enabled"]:
        say(f"The daily summary is enabled, at {schedule['time']} {schedule['time_zone']}.", "green")
    else:
        say("The daily summary is disabled.")
    for label, key in (("Next run", "next_run_at"), ("Last run", "last_run_at")):
        if schedule[key]:
            say(f"{label}: {moment(schedule[key])}")
