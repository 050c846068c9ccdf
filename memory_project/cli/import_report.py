"""What `tiebreak import` prints when an import has ended."""

from collections.abc import Iterator
from typing import Any

from memory_project.cli.display import count, say, warn

LISTED_PROBLEMS = 50
COUNTS = {
    "known": "already known",
    "retired": "no longer current",
    "rejected": "rejected",
    "replaced": "replaced by an edit",
    "removed": "removed",
}


def report(job: dict[str, Any], problems: list[dict[str, Any]]) -> None:
    for problem in problems[:LISTED_PROBLEMS]:
        warn(f"{_prefix(job, problem['file'])}{problem['place']}: {problem['message']}")
    if job["rejected"] > LISTED_PROBLEMS:
        warn(f"{job['rejected'] - LISTED_PROBLEMS:,} more rows were rejected: {job['url']}")
    for file in job["files"]:
        if file["error"]:
            warn(f"{file['name']} was not imported. {file['error']}")
    if job["status"] == "done" or job["imported"]:
        counts = [count(job["imported"], "memory", "memories")]
        counts += [f"{job[name]:,} {label}" for name, label in COUNTS.items() if job[name]]
        read = [file for file in job["files"] if not (file["error"] or file["is_missing"])]
        source = f" from {count(len(read), 'file')}" if job["files"][1:] else ""
        say(f"{'Would import' if job['dry_run'] else 'Imported'} {counts[0]}{'; '.join([source, *counts[1:]])}.")
    for file in job["files"]:
        for remark in _remarks(file):
            say(f"{_prefix(job, file['name'])}{remark}")
    if job["ignored_columns"]:
        say(f"Columns not used: {', '.join(job['ignored_columns'])}.")
    if job["scan_id"]:
        say(f"A scan is looking for contradictions: {job['url']}")


def _prefix(job: dict[str, Any], filename: str) -> str:
    return f"{filename}: " if job["files"][1:] else ""


def _remarks(file: dict[str, Any]) -> Iterator[str]:
    if file["encoding"] and not file["encoding"].lower().startswith("utf"):
        yield f"The file was read as {file['encoding']}; --encoding names another."
    if sample := file["sample"]:
        yield f"Check the accents of line {sample['line']}: {sample['content']}"
    yield from file["warnings"]
