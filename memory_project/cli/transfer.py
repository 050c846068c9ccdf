"""Commands that move memories in and out, as clients of the API."""

import json
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import IO, Annotated, Any

import typer
from rich.progress import Progress

from common.errors import TooLarge
from memory_project.cli.disk import PIPE, private_output
from memory_project.cli.display import count, progress_bars, say, warn
from memory_project.cli.import_report import report
from memory_project.cli.support import AsJson, ExitCode, Org, connected, fail, print_json
from memory_project.cli.uploads import SUFFIXES, Upload, find_uploads
from memory_project.client import Client
from transfer.limits import MEGABYTE, require_importable_sizes

PANEL = "Import and export"
POLL_SECONDS = 0.5
LISTED_PATHS = 5

commands = typer.Typer()


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


@commands.command("import", rich_help_panel=PANEL)
def import_file(
    file: Annotated[
        Path, typer.Argument(metavar="PATH", exists=True, allow_dash=True, help="A file, a folder, or - for a pipe.")
    ],
    agent: Annotated[str | None, typer.Option(help="For rows that name no agent.")] = None,
    workflow: Annotated[str | None, typer.Option(help="For rows that name no workflow.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check and count the rows; store nothing.")] = False,
    date_order: Annotated[DateOrder | None, typer.Option(help="For dates such as 03/04/2025.")] = None,
    encoding: Annotated[str | None, typer.Option(help="If it is guessed wrongly.")] = None,
    as_json: AsJson = False,
    org: Org = None,
    more: Annotated[
        list[Path] | None, typer.Argument(metavar="[PATH]...", exists=True, allow_dash=True, help="More of them.")
    ] = None,
    user_ids: Annotated[bool, typer.Option("--user-ids", help="Keep a user_id column as the user_id.")] = False,
    sync: Annotated[bool, typer.Option("--sync", help="Retire what a file stored and no longer says.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Sync even a file that may be cut short.")] = False,
    name: Annotated[str | None, typer.Option(help="What --sync knows PATH by, instead of its host and path.")] = None,
) -> None:
    """Import Markdown, text, JSON, CSV or Excel files, another store's export, or a full export."""
    options = {"agent": agent, "workflow": workflow, "dry_run": dry_run, "date_order": date_order, "encoding": encoding}
    options |= {"user_ids": user_ids, "sync": sync, "force": force}
    uploads = _find([file, *(more or [])], name=name, sync=sync, force=force)
    with connected(org) as client:
        with progress_bars() as progress:
            job = _follow(client, _upload(client, uploads, options, progress), progress)
        problems = list(client.each(f"/api/imports/{job['id']}/problems", limit=500)) if job["rejected"] else []
    if as_json:
        print_json(job | {"problems": problems})
    else:
        report(job, problems)
    if job["status"] != "done":
        fail(job["error"] or "The import was cancelled.")
    if job["rejected"] or job["unreadable"]:
        raise typer.Exit(ExitCode.FAILED)


def _find(paths: list[Path], *, name: str | None, sync: bool, force: bool) -> list[Upload]:
    if name and len(paths) > 1:
        fail("--name stands for one file or one folder.", ExitCode.USAGE)
    with _reporting_files():
        found = find_uploads(paths, name=name)
    if found.passed_over:
        names = ", ".join(path.name for path in found.passed_over[:LISTED_PATHS])
        rest = len(found.passed_over) - LISTED_PATHS
        warn(f"Passed over: {names}{f' and {rest:,} more' if rest > 0 else ''}.")
    if not found.uploads:
        fail(f"There is no file to import. In a folder, they end in one of: {', '.join(SUFFIXES)}.", ExitCode.USAGE)
    if sync and not all(upload.origin for upload in found.uploads):
        fail("To sync a pipe, give it a --name, and the same one each time.", ExitCode.USAGE)
    if sync and found.has_links_out and not force:
        warn("A link leads out of the folder, so its deleted files keep their memories. Force the sync to retire them.")
        return [replace(upload, folder="") for upload in found.uploads]
    return found.uploads


def _upload(client: Client, uploads: list[Upload], options: dict[str, Any], progress: Progress) -> dict[str, Any]:
    # The server refuses a key before reading the body, which a large upload would see as a broken connection.
    client.get("/api/imports", params={"limit": 1})
    with _reporting_files():
        if len(uploads) == 1:
            return _upload_one(client, uploads[0], options, progress)
        sizes = [upload.path.stat().st_size for upload in uploads]
        require_importable_sizes(sizes)
        progress.add_task("Uploading", total=None)
        with ExitStack() as opened:
            # Small files are read at once, since a process may have only so many open.
            contents = [
                upload.path.read_bytes() if size < MEGABYTE else opened.enter_context(upload.path.open("rb"))
                for upload, size in zip(uploads, sizes, strict=True)
            ]
            names = {name: [getattr(upload, name) for upload in uploads] for name in ("filename", "origin", "folder")}
            files = [("file", ("upload", content)) for content in contents]
            return client.post("/api/imports", params=options, data=names, files=files)


def _upload_one(client: Client, upload: Upload, options: dict[str, Any], progress: Progress) -> dict[str, Any]:
    with _opened(upload.path) as file:
        size = file.seek(0, 2)
        file.seek(0)
        require_importable_sizes([size])
        task = progress.add_task("Uploading", total=size)

        def pieces() -> Iterator[bytes]:
            while piece := file.read(256 * 1024):
                progress.advance(task, len(piece))
                yield piece

        return client.post(
            "/api/imports",
            content=pieces(),
            params={"filename": upload.filename, "origin": upload.origin, "folder": upload.folder, **options},
            headers={"Content-Length": str(size), "Content-Type": "application/octet-stream"},
        )


@contextmanager
def _reporting_files() -> Iterator[None]:
    try:
        yield
    except TooLarge as refusal:
        fail(refusal.message, ExitCode.USAGE)
    except OSError as error:
        fail(f"Cannot read {error.filename or 'the file'}: {error.strerror}.", ExitCode.USAGE)


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    """The file, open and seekable. An upload needs its size beforehand, so a pipe is copied to a file."""
    with nullcontext(sys.stdin.buffer) if path == PIPE else path.open("rb") as file:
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


@commands.command("export-all", rich_help_panel=PANEL)
def export_all(
    file: Annotated[Path | None, typer.Argument(dir_okay=False, help="Standard output by default.")] = None,
    org: Org = None,
) -> None:
    """Export every memory with its whole history, as a file that `tiebreak import` takes."""
    with connected(org) as client:
        if file is None or file == PIPE:
            _download(client, sys.stdout.buffer)
            return
        with private_output(file) as output:
            counts = _download(client, output)
    memories, decisions = count(counts["memory"], "memory", "memories"), count(counts["decision"], "decision")
    say(f"Exported {memories} and {decisions} to {file}.")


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
