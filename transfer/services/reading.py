"""The first stage: a whole file is read before any of it is imported, so a fault in it leaves nothing half done."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from common.errors import Invalid, TooLarge
from transfer.archive import restoring
from transfer.archive.validation import RowChecker
from transfer.models import Excerpt, Import, ImportFile, ImportStatus, Stage, StagedRow
from transfer.readers import READERS, Format, format_of
from transfer.readers.columns import NAMES, field_of
from transfer.readers.dates import DATE_FIELDS, DateSurvey
from transfer.readers.fields import Fields
from transfer.readers.remarks import Remark
from transfer.readers.source import Row, Source
from transfer.services import chunks, entries, excerpts, staging, steps

MAX_BODY_CHARACTERS = 200_000
LISTED_COLUMNS = 20
MAX_COLUMN_LENGTH = 40


def read_files(job: Import) -> Iterator[None]:
    # A slow upload is not seen until it ends, so a later one may have gone past it.
    if job.sync and not job.dry_run and Import.objects.newer_than(job).exclude(status=ImportStatus.QUEUED).exists():
        raise Invalid("A later import of these files has overtaken this one. Send them again as they are now.")
    files = list(job.files.all())
    for file in [file for file in files if not file.is_read]:
        try:
            yield from _read(job, file, is_alone=len(files) == 1)
        except (Invalid, TooLarge) as refusal:
            if len(files) == 1:
                raise
            _pass_over(job, file, refusal.message)
    readable = [file for file in files if not file.error]
    if not job.rows and not (job.sync and job.force and readable):
        raise Invalid(_why_empty(job, files))
    staging.refresh_statistics(StagedRow)
    with steps.step(job):
        _describe(job, [file for file in readable if file.rows] or readable)
        if not job.preview:
            job.chunks.all().delete()
        job.stage, job.progress = Stage.RESTORING if job.is_archive else Stage.LOADING, 0


def _read(job: Import, file: ImportFile, *, is_alone: bool) -> Iterator[None]:
    stream = chunks.open_file(file)
    source = Source(stream, file.encoding)
    file.encoding, file.format = source.encoding, format_of(source, file.name)
    if is_alone:
        _describe(job, [file])
    if not file.size and file.format not in (Format.MARKDOWN, Format.TEXT):
        raise Invalid("The file is empty.")
    if file.format == Format.ARCHIVE:
        if not is_alone or job.sync:
            raise Invalid("A full export is imported by itself, and is not synced.")
        restoring.require_restorable(job)
    dates, stager = DateSurvey(), _Stager(file)
    # Those that earlier turns staged are passed over, but still surveyed.
    rows = islice(_surveyed(READERS[Format(file.format)](source), dates), file.rows, None)
    stage = RowChecker(job).staged if job.is_archive else stager.staged
    staged = (stage(job, number, row) for number, row in enumerate(rows, start=job.rows + 1))
    for batch in staging.in_batches(staged, lambda row: len(row.body)):
        with steps.step(job):
            StagedRow.objects.bulk_create(batch)
            file.rows += len(batch)
            file.save()
            if stager.sample and not stager.sample.pk:
                stager.sample.save()
            job.rows, job.progress = batch[-1].number, min((file.start + stream.tell()) / job.size, 1)
        yield
    file.date_order = file.date_order or dates.order()
    for remark, number in (+source.remarks).items():
        file.count(remark, number)
    if not (file.rows or is_alone):
        file.count(Remark.EMPTY)
    with steps.step(job):
        file.is_read = True
        file.save()


def _pass_over(job: Import, file: ImportFile, error: str) -> None:
    """One unreadable file does not hold up the others."""
    with steps.step(job):
        job.staged_rows.filter(file_number=file.number).delete()
        job.rows -= file.rows
        job.unreadable += 1
        file.rows, file.remarks, file.error, file.is_read = 0, {}, error, True
        file.save()


def _describe(job: Import, files: list[ImportFile]) -> None:
    """An import has a format, an encoding or a date order if its files agree on it."""
    for name in ("format", "encoding", "date_order"):
        values = {getattr(file, name) for file in files}
        setattr(job, name, values.pop() if len(values) == 1 else "")


def _why_empty(job: Import, files: list[ImportFile]) -> str:
    if len(files) > 1:
        return "No memories could be read from any of these files."
    return f"This file was read as {job.get_format_display()}, and holds no memories."


def _surveyed(rows: Iterator[Row], dates: DateSurvey) -> Iterator[Row]:
    for row in rows:
        dates.note(row.line, (value for name, value in row.cells.items() if field_of(name) in DATE_FIELDS))
        yield row


class _Stager:
    def __init__(self, file: ImportFile) -> None:
        self._file = file
        self._needs_sample = not (file.encoding.lower().startswith("utf") or hasattr(file, "sample"))
        self.sample: Excerpt | None = None

    def staged(self, job: Import, number: int, row: Row) -> StagedRow:
        fields = Fields(row.cells)
        names = {field: name for field, name in fields.columns.items() if field != name and _is_showable(name)}
        body, problem = staging.as_json(fields.values | {"columns": names, "ref": row.ref or None}), row.problem
        if len(body) > MAX_BODY_CHARACTERS:
            body, problem = "{}", "This row is far larger than a memory can be."
        elif "content" in fields.values:
            self._note(job, row, fields)
        elif not problem:
            problem = f"content: There is no text under any of these names: {', '.join(NAMES['content'])}."
        place = {"file_number": self._file.number, "line": row.line, "sheet_row": row.sheet_row}
        return StagedRow(job=job, number=number, body=body, problem=problem, **place)

    def _note(self, job: Import, row: Row, fields: Fields) -> None:
        if "user_id" not in fields.values:
            if "user" not in fields.values and job.user_ids:
                fields.remarks.add(Remark.NO_USER)
            elif "user" in fields.values and not job.user_ids:
                if self._had_users:
                    raise Invalid(
                        "An earlier import of this file or folder kept its user ids. Without them, each user's "
                        "memories would be recalled for everyone. Keep the user ids this time too."
                    )
                fields.remarks.add(Remark.USER_NOT_KEPT)
        for remark in fields.remarks:
            self._file.count(remark)
        # Shown with the result, so that a column of dates under an unknown name does not go unnoticed.
        for name in filter(_is_showable, fields.unused):
            if name not in job.ignored_columns and len(job.ignored_columns) < LISTED_COLUMNS:
                job.ignored_columns.append(name)
        if self._needs_sample:
            self.sample = self.sample or excerpts.accented_sample(self._file, row)

    @cached_property
    def _had_users(self) -> bool:
        job, folder = self._file.job, self._file.folder_key
        earlier = entries.of_files(job, [self._file.key])
        if folder:
            earlier |= entries.of_folder(job, folder)
        return earlier.of_active_memories().exclude(memory__user_id="").exists()


def _is_showable(name: str) -> bool:
    return name.isprintable() and 0 < len(name) <= MAX_COLUMN_LENGTH
