"""The first stage: the whole file is read before any of it is imported, so a fault in it leaves nothing half done."""

from collections.abc import Iterator
from itertools import islice

from common.errors import Invalid
from transfer.archive import restoring
from transfer.archive.validation import RowChecker
from transfer.models import Import, Stage, StagedRow
from transfer.readers import READERS, Format, format_of
from transfer.readers.columns import NAMES, field_of, fields_in
from transfer.readers.dates import DATE_FIELDS, DateSurvey
from transfer.readers.source import Row, Source
from transfer.services import staging, steps

MAX_BODY_CHARACTERS = 200_000
LISTED_COLUMNS = 20


def read_file(job: Import) -> Iterator[None]:
    file = staging.open_file(job)
    source = Source(file, job.encoding)
    job.encoding, job.format = source.encoding, format_of(source, job.filename)
    if job.is_archive:
        restoring.require_restorable(job)
    dates = DateSurvey()
    # Those that earlier turns staged are passed over, but still surveyed.
    rows = islice(enumerate(_surveyed(READERS[Format(job.format)](source), dates), start=1), job.rows, None)
    stage = RowChecker(job).staged if job.is_archive else _staged
    for batch in staging.in_batches((stage(job, number, row) for number, row in rows), lambda row: len(row.body)):
        with steps.step(job):
            StagedRow.objects.bulk_create(batch)
            job.rows, job.progress = batch[-1].number, min(file.tell() / job.size, 1)
        yield

    if not job.rows:
        raise Invalid(f"This file was read as {job.get_format_display()}, and holds no memories.")
    job.date_order = job.date_order or dates.order()
    staging.refresh_statistics(StagedRow)
    with steps.step(job):
        job.chunks.all().delete()
        job.stage, job.progress = Stage.RESTORING if job.is_archive else Stage.LOADING, 0


def _surveyed(rows: Iterator[Row], dates: DateSurvey) -> Iterator[Row]:
    for row in rows:
        dates.note(row.line, (value for name, value in row.cells.items() if field_of(name) in DATE_FIELDS))
        yield row


def _staged(job: Import, number: int, row: Row) -> StagedRow:
    fields = fields_in(row.cells)
    body, problem = staging.as_json(fields), row.problem
    if len(body) > MAX_BODY_CHARACTERS:
        body, problem = "{}", "This row is far larger than a memory can be."
    elif "content" in fields:
        _note_ignored(job, row)
    elif not problem:
        problem = f"content: There is no text under any of these names: {', '.join(NAMES['content'])}."
    return StagedRow(job=job, number=number, line=row.line, body=body, problem=problem)


def _note_ignored(job: Import, row: Row) -> None:
    """Shown with the result, so that a column of dates under an unknown name does not go unnoticed."""
    for name, value in row.cells.items():
        is_news = value and not field_of(name) and name not in job.ignored_columns
        if is_news and name.isprintable() and 0 < len(name) <= 40 and len(job.ignored_columns) < LISTED_COLUMNS:
            job.ignored_columns.append(name)
