from typing import Any

from django.db import migrations
from django.db.models import CharField, OuterRef, Subquery, Value
from django.db.models.functions import Concat


def add_files(apps: Any, schema_editor: Any) -> None:
    Import, ImportFile = apps.get_model("transfer", "Import"), apps.get_model("transfer", "ImportFile")
    # The readers number some formats' rows differently now, so a file that is half read starts again.
    half_read = Import.objects.filter(status__in=["queued", "running"], stage="reading", rows__gt=0)
    apps.get_model("transfer", "StagedRow").objects.filter(job__in=half_read).delete()
    half_read.update(rows=0, progress=0)
    files = (
        ImportFile(
            job=job,
            number=0,
            name=job.filename,
            start=0,
            size=job.size,
            format=job.format,
            encoding=job.encoding,
            date_order=job.date_order,
            rows=job.rows,
            is_read=job.stage != "reading",
            has_rejected_rows=job.rejected > 0,
        )
        for job in Import.objects.all()
    )
    ImportFile.objects.bulk_create(files, batch_size=1000)
    problems = apps.get_model("transfer", "Problem").objects
    filename = Subquery(Import.objects.filter(pk=OuterRef("job")).values("filename"))
    text = CharField()
    problems.update(file=filename, place=Concat(Value("Line "), "line", output_field=text))
    problems.filter(job__format="json").update(place=Concat("place", Value(", item "), "row", output_field=text))


class Migration(migrations.Migration):
    dependencies = [("transfer", "0004_files_and_lines")]

    operations = [migrations.RunPython(add_files, migrations.RunPython.noop)]
