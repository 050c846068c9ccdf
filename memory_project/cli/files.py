"""Local copies of what the API exports, and keeping them up to date."""

import hashlib
import json
import re
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from memory_project.cli.disk import FileError, digest_of, plain_file, replacing, writing
from memory_project.cli.display import say, warn
from memory_project.cli.options import Selection
from memory_project.client import Client, ClientError
from memory_project.home import Home

MEMORY_ROUTE = "/api/export/memory.md"
REPORT_ROUTE = "/api/reports/conflicts"


@dataclass(frozen=True)
class Export:
    """A MEMORY.md as it was last written."""

    path: str
    filters: dict[str, str]
    digest: str
    etag: str


class Files:
    """One organisation's files."""

    def __init__(self, client: Client) -> None:
        self._client = client
        home = Home.locate()
        with writing(home.path):
            self.folder = home.folder("files") / _file_name(client.label)

    def save_memories(self, path: Path, selection: Selection, *, force: bool = False) -> bool:
        """Write a MEMORY.md, and say whether it changed. Text that someone else put there is kept unless `force`."""
        from filelock import FileLock

        path = plain_file(path)
        record = self._record_of(path, "exports")
        # Without the lock, a watcher could take another command's refresh for a user's edit.
        with writing(path), FileLock(self.folder / ".saved" / "lock"):
            last = Export(**json.loads(record.read_text())) if record.exists() else None
            before = digest_of(path) if path.exists() else None
            untouched = last if last and last.digest == before else None
            if before and not (untouched or force) and path.stat().st_size:
                raise FileError(f"{path} has text that Tiebreak did not write. To replace it, export with --force.")
            known = untouched.etag if untouched and untouched.filters == selection.filters else ""
            etag = self._download(MEMORY_ROUTE, selection.filters, path, unless=known)
            export = Export(str(path), selection.filters, digest_of(path), etag)
            self.save_text(record, json.dumps(asdict(export)))
        return export.digest != before

    def save_report(self, day: str, selection: Selection) -> Path:
        path = self.folder / "conflicts" / f"{_stem(day, selection)}_conflicts.json"
        filters = {"date": day, **selection.filters}
        with writing(path):
            self._download(REPORT_ROUTE, filters, path)
            self.save_text(self._record_of(path, "reports"), json.dumps({"path": str(path), "filters": filters}))
        return path

    def summary_path(self, day: str, selection: Selection) -> Path:
        return self.folder / "summaries" / f"{_stem(day, selection)}.md"

    def save_text(self, path: Path, text: str) -> None:
        with writing(path), replacing(plain_file(path)) as draft:
            draft.write_text(text, encoding="utf-8")

    def refresh(self, selection: Selection, *, memory_ids: Collection[str] | None = None) -> Iterator[Path]:
        """Update every MEMORY.md, and the reports that mention these memories (or all). Yields those that changed."""
        for report in self._records("reports"):
            path = Path(report["path"])
            before = path.read_text(encoding="utf-8")
            if memory_ids is None or any(memory_id in before for memory_id in memory_ids):
                with writing(path):
                    self._download(REPORT_ROUTE, report["filters"], path)
                if path.read_text(encoding="utf-8") != before:
                    yield path
        exports = {Path(export["path"]): Selection(**export["filters"]) for export in self._records("exports")}
        # Any agent may be pointed at the default file, so one user's walk must not make it theirs.
        default = {self.folder / "MEMORY.md": replace(selection, user_id=None)}
        for path, its_selection in (exports or default).items():
            try:
                if self.save_memories(path, its_selection):
                    yield path
            except FileError as error:
                warn(str(error))

    def forget(self, user_id: str) -> None:
        """Delete the summaries and reports about an erased user, and drop them from the selections of exports."""
        with writing(self.folder):
            name = f"*+{_file_name(user_id)}_????-??-??"
            for path in [
                *self.folder.glob(f"summaries/{name}.md"),
                *self.folder.glob(f"conflicts/{name}_conflicts.json"),
            ]:
                path.unlink()
            for record in self.folder.glob(".saved/*/[!.]*"):
                saved = json.loads(record.read_text())
                if saved["filters"].get("user_id") != user_id:
                    continue
                del saved["filters"]["user_id"]
                if record.parent.name == "exports":
                    self.save_text(record, json.dumps(saved | {"etag": ""}))
                else:
                    record.unlink()

    def _record_of(self, path: Path, kind: str) -> Path:
        return self.folder / ".saved" / kind / hashlib.sha256(bytes(path)).hexdigest()

    def _records(self, kind: str) -> list[dict[str, Any]]:
        """What is recorded of the saved files that still exist. Deleting a file is how a user ends its refreshing."""
        records = (json.loads(each.read_text()) for each in (self.folder / ".saved" / kind).glob("[!.]*"))
        return sorted((record for record in records if Path(record["path"]).is_file()), key=lambda each: each["path"])

    def _download(self, route: str, filters: dict[str, str], path: Path, *, unless: str = "") -> str:
        """Save a route's reply at `path`, and return its ETag. The file stays as it is if that equals `unless`."""
        headers = {"If-None-Match": unless} if unless else {}
        with self._client.stream("GET", route, params=filters, headers=headers) as response:
            if response.status_code == 304:
                return unless
            with replacing(path) as draft, draft.open("wb") as file:
                file.writelines(response.iter_bytes())
            return response.headers.get("ETag", "")


def refresh_files(
    client: Client, selection: Selection, memory_ids: Collection[str] | None, *, quietly: bool = False
) -> None:
    """Update the saved files after a decision. That stands whatever happens here, so a failure is only a warning."""
    try:
        for path in Files(client).refresh(selection, memory_ids=memory_ids):
            if not quietly:
                say(f"Refreshed {path}", "dim")
    except ClientError as error:
        warn(f"The saved files were not refreshed. {error}")


def _stem(day: str, selection: Selection) -> str:
    workflow = f"@{_file_name(selection.workflow)}" if selection.workflow else ""
    user = f"+{_file_name(selection.user_id)}" if selection.user_id else ""
    return f"{_file_name(selection.agent) if selection.agent else 'all'}{workflow}{user}_{day}"


def _file_name(name: str) -> str:
    """The name itself if it is fit for a file, and otherwise its readable part with a mark that keeps it distinct."""
    if re.fullmatch(r"\w[\w. -]{0,59}", name, re.ASCII) and name != "all":
        return name
    readable = re.sub(r"\W+", "-", name, flags=re.ASCII)[:40].strip("-")
    return f"{readable}~{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:8]}"
