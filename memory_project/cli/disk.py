"""Writes a user's files whole or not at all."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from memory_project.client import ClientError

# As an argument, it stands for standard input or output.
PIPE = Path("-")


class FileError(ClientError):
    pass


def plain_file(path: Path) -> Path:
    """The file that the path leads to, through any links. Refuses a folder or a device."""
    with writing(path):
        if path.exists() and not path.is_file():
            raise FileError(f"{path} is not a plain file.")
        return Path(os.path.realpath(path))


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileError(f"Cannot write {path}: {error.strerror}.") from error


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[Path]:
    """A draft that takes the file's place in one step, so that nobody ever reads half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".tiebreak-{os.getpid()}.draft")
    try:
        draft.touch(mode=0o600 if private else 0o666)
        if path.exists() and not private:
            shutil.copymode(path, draft)
        yield draft
        if not path.exists() or digest_of(draft) != digest_of(path):
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def private_output(path: Path) -> Iterator[IO[bytes]]:
    """A file to write an export to. Only its owner may read it, and it appears only once it is whole."""
    with writing(path), replacing(plain_file(path), private=True) as draft, draft.open("wb") as output:
        yield output


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
