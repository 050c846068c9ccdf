"""Keeps an import's files in the database, end to end in chunks, and reads each of them back."""

import io
from collections.abc import Iterable
from itertools import count
from typing import IO, Any

from common.errors import Invalid
from transfer.limits import MEGABYTE
from transfer.models import Chunk, Import, ImportFile

CHUNK_BYTES = MEGABYTE


def store_files(job: Import, files: Iterable[tuple[IO[bytes], int]]) -> None:
    """Takes each file with its size."""
    pending, numbers = b"", count()
    for file, size in files:
        for start in range(0, size, CHUNK_BYTES):
            data = file.read(CHUNK_BYTES)
            if len(data) != min(CHUNK_BYTES, size - start):
                raise Invalid("The upload was cut short. Send the file again.")
            pending += data
            if len(pending) >= CHUNK_BYTES:
                Chunk.objects.create(job=job, number=next(numbers), data=pending[:CHUNK_BYTES])
                pending = pending[CHUNK_BYTES:]
    if pending:
        Chunk.objects.create(job=job, number=next(numbers), data=pending)


def open_file(file: ImportFile) -> IO[bytes]:
    return io.BufferedReader(_StoredFile(file), CHUNK_BYTES)


class _StoredFile(io.RawIOBase):
    def __init__(self, file: ImportFile) -> None:
        self._file = file
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._file.size}[whence]
        self._position = max(position, 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._file.size:
            return 0
        number, start = divmod(self._file.start + self._position, CHUNK_BYTES)
        chunk = self._file.job.chunks.filter(number=number).first()
        if not chunk:
            raise Invalid("The uploaded file is no longer there.")
        data = chunk.data[start : start + min(len(buffer), self._file.size - self._position)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
