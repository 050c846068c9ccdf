"""Finds the files that `tiebreak import` is to send, and names each for people and for later syncs."""

import os
import socket
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from memory_project.cli.disk import PIPE
from memory_project.cli.support import ExitCode, fail, safe

MARKDOWN_SUFFIXES = (".md", ".mdc", ".markdown")
# Not `.txt`, which in a folder is more often a licence or a list of requirements.
SUFFIXES = (*MARKDOWN_SUFFIXES, ".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".xlsx", ".af")
RULES_FILES = (".cursorrules", ".windsurfrules", ".clinerules")
RULES_FOLDERS = (".claude", ".cursor", ".github", ".windsurf", ".clinerules")
DEPENDENCY_FOLDERS = ("node_modules", "venv", "site-packages", "__pycache__")


@dataclass(frozen=True)
class Upload:
    path: Path
    filename: str
    origin: str
    folder: str = ""


@dataclass
class Found:
    uploads: list[Upload] = field(default_factory=list)
    passed_over: list[Path] = field(default_factory=list)
    has_links_out: bool = False
    """A file that seems to be deleted may be behind one."""


def find_uploads(paths: Sequence[Path], *, name: str | None) -> Found:
    """The files among `paths` and in their folders. With `name`, syncs know the one path by that, wherever it is."""
    found = Found()
    if list(paths) == [PIPE]:
        return Found([Upload(PIPE, "standard input", safe(name or ""))])
    if PIPE in paths:
        fail("A pipe is imported by itself.", ExitCode.USAGE)
    roots = [path.resolve() if path.is_dir() else path.parent.resolve() / path.name for path in paths]
    is_here = all(root.is_relative_to(Path.cwd()) for root in roots)
    base = Path.cwd() if is_here else Path(os.path.commonpath([root.parent for root in roots]))
    files = {file: root for root in roots for file in (_walk(root, found) if root.is_dir() else [root])}
    # CLAUDE.md is often a link to AGENTS.md.
    originals = {file.resolve(): file for file in sorted(files, key=lambda file: not file.is_symlink())}
    for file, root in files.items():
        if originals[file.resolve()] != file:
            found.passed_over.append(file)
            continue
        origin = _origin_of(file, root, name) if name or _has_lasting_path(file) else ""
        folder = _origin_of(root, root, name) if root.is_dir() else ""
        found.uploads.append(Upload(file, safe(file.relative_to(base).as_posix()), origin, folder))
    return found


def _origin_of(path: Path, root: Path, name: str | None) -> str:
    return safe((Path(name) / path.relative_to(root)).as_posix() if name else f"{socket.gethostname()}:{path}")


def _has_lasting_path(file: Path) -> bool:
    """Whether a later sync could find the same file at this path, unlike at `/dev/stdin` or a shell's `<(…)`."""
    return file.is_file() and not file.is_relative_to("/proc") and file.parent not in (Path("/dev"), Path("/dev/fd"))


def _holds_memories(file: Path) -> bool:
    """Whether to import a file found in a folder.

    CLAUDE.local.md is one person's own, and the JSON in an agent's folder is its settings.
    """
    name = file.name.lower().removesuffix(".gz")
    suffixes = MARKDOWN_SUFFIXES if set(file.parts) & set(RULES_FOLDERS) else SUFFIXES
    return name in RULES_FILES or (name.endswith(suffixes) and ".local." not in name)


def _walk(folder: Path, found: Found, root: Path | None = None) -> Iterator[Path]:
    root = root or folder
    for path in sorted(folder.iterdir()):
        is_hidden = path.name.startswith(".") and path.name not in (*RULES_FILES, *RULES_FOLDERS)
        is_wanted = path.is_dir() or _holds_memories(path.relative_to(root.parent))
        if is_hidden or path.name in DEPENDENCY_FOLDERS or not is_wanted:
            found.passed_over.append(path)
        # A link out of a folder that someone else made could name any file of this machine.
        elif not Path(os.path.realpath(path)).is_relative_to(root):
            found.passed_over.append(path)
            found.has_links_out = True
        elif path.is_dir() and not path.is_symlink():
            yield from _walk(path, found, root)
        elif path.is_file():
            yield path
        else:
            found.passed_over.append(path)
