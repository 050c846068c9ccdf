"""Commands that move memories in and out, as clients of the API."""

import json
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from enum import StrEnum
from pathlib import Path
from typing import IO, Annotated, Any

import typer
from rich.progress import Progress

from common.errors import TooLarge
from memory_project.cli.disk import plain_file, replacing, writing
from memory_project.cli.display import count, errors
from memory_project.cli.support import AsJson, ExitCode, Org, connected, fail, print_json, safe
from memory_project.client import Client
from transfer.limits import require_importable_size

PANEL = "Import and export"
POLL_SECONDS = 0.5
LISTED_PROBLEMS = 50

commands = typer.Typer()


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


@commands.command("import", rich_help_panel=PANEL)
def import_file(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, allow_dash=True, help="Or - for a pipe.")],
    agent: Annotated[str | None, typer.Option(help="For rows that name no agent.")] = None,
    workflow: Annotated[str | None, typer.Option(help="For rows that name no workflow.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check and count the rows; store nothing.")] = False,
    date_order: Annotated[DateOrder | None, typer.Option(help="For dates such as 03/04/2025.")] = None,
    encoding: Annotated[str | None, typer.Option(help="If it is not UTF-8, UTF-16 or Windows-1252.")] = None,
    as_json: AsJson = False,
    org: Org = None,
) -> None:
    """Import JSON Lines, JSON, CSV, a Markdown list, a MEMORY.md, a mem0 export or a full export."""
    options = {"agent": agent, "workflow": workflow, "dry_run": dry_run, "date_order": date_order, "encoding": encoding}
    with connected(org) as client:
        with Progress(console=errors, transient=True, disable=not errors.is_terminal) as progress:
            job = _follow(client, _upload(client, file, options, progress), progress)
        problems = list(client.each(f"/api/imports/{job['id']}/problems", limit=500)) if job["rejected"] else []
    if as_json:
        print_json(job | {"problems": problems})
    else:
        _report(job, problems)
    if job["status"] != "done":
        fail(job["error"] or "The import was cancelled.")
    if job["rejected"]:
        raise typer.Exit(ExitCode.FAILED)


def _upload(client: Client, path: Path, options: dict[str, Any], progress: Progress) -> dict[str, Any]:
    # The server refuses a key before reading the body, which a large upload would see as a broken connection.
    client.get("/api/imports", params={"limit": 1})
    try:
        with _opened(path) as file:
            size = file.seek(0, 2)
            file.seek(0)
            require_importable_size(size)
            task = progress.add_task("Uploading", total=size)

            def pieces() -> Iterator[bytes]:
                while piece := file.read(256 * 1024):
                    progress.advance(task, len(piece))
                    yield piece

            return client.post(
                "/api/imports",
                content=pieces(),
                params={"filename": "standard input" if str(path) == "-" else safe(path.name), **options},
                headers={"Content-Length": str(size), "Content-Type": "application/octet-stream"},
            )
    except TooLarge as refusal:
        fail(refusal.message, ExitCode.USAGE)
    except OSError as error:
        fail(f"Cannot read {path}: {error.strerror}.", ExitCode.USAGE)


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    """An upload needs its size beforehand, so a pipe is copied to a file."""
    with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as file:
        if file.seekable():
            yield file
        else:
            with tempfile.TemporaryFile() as copy:
                shutil.copyfileobj(file, copy)
                yield copy


def _follow(client: Client, job: dict[str, Any], progress: Progress) -> dict[str, Any]:
    task = progress.add_task("Queued", total=1)
    try:
        while not job["finished_at"]:
            time.sleep(POLL_SECONDS)
            job = client.get(f"/api/imports/{job['id']}")
            doing = "Waiting for a worker" if job["status"] == "queued" else job["stage"].capitalize()
            progress.update(task, description=doing, completed=job["progress"])
    except KeyboardInterrupt:
        fail(f"The import goes on. Follow or cancel it at {job['url']}", ExitCode.INTERRUPTED)
    return job


def _report(job: dict[str, Any], problems: list[dict[str, Any]]) -> None:
    for problem in problems[:LISTED_PROBLEMS]:
        item = f", item {problem['row']}" if job["format"] == "json" else ""
        typer.secho(safe(f"Line {problem['line']}{item}: {problem['message']}"), err=True, fg="yellow")
    if job["rejected"] > LISTED_PROBLEMS:
        typer.echo(safe(f"{job['rejected'] - LISTED_PROBLEMS:,} more rows were rejected: {job['url']}"), err=True)
    if job["status"] != "done" and not job["imported"]:
        return
    others = {"already known": job["known"], "no longer current": job["retired"], "rejected": job["rejected"]}
    counts = [count(job["imported"], "memory", "memories"), *(f"{n:,} {label}" for label, n in others.items() if n)]
    lines = [f"{'Would import' if job['dry_run'] else 'Imported'} {'; '.join(counts)}."]
    if not job["encoding"].startswith("utf"):
        lines.append(f"The file was read as {job['encoding']}; --encoding names another.")
    if job["ignored_columns"]:
        lines.append(f"Columns not used: {', '.join(job['ignored_columns'])}.")
    if job["scan_id"]:
        lines.append(f"A scan is looking for contradictions: {job['url']}")
    typer.echo(safe("\n".join(lines)))


@commands.command("export-all", rich_help_panel=PANEL)
def export_all(
    file: Annotated[Path | None, typer.Argument(dir_okay=False, help="Standard output by default.")] = None,
    org: Org = None,
) -> None:
    """Export every memory with its whole history, as a file that `tiebreak import` takes."""
    with connected(org) as client:
        if file is None or str(file) == "-":
            _download(client, sys.stdout.buffer)
            return
        with writing(file), replacing(plain_file(file), private=True) as draft, draft.open("wb") as output:
            counts = _download(client, output)
    typer.echo(safe(f"Exported {counts['memory']:,} memories and {counts['decision']:,} decisions to {file}."))


def _download(client: Client, output: IO[bytes]) -> dict[str, int]:
    tail = b""
    with client.stream("GET", "/api/export/all") as response:
        for piece in response.iter_bytes():
            output.write(piece)
            tail = (tail + piece)[-4096:]
    try:
        return json.loads(tail.splitlines()[-1])["counts"]
    except (ValueError, LookupError, TypeError):
        fail("The export was cut short. Try again.", ExitCode.UNAVAILABLE)
