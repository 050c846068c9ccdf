import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("conflicts", "0002_scans_and_summaries"),
        ("memories", "0003_reading"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Import",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                (
                    "actor_kind",
                    models.CharField(
                        choices=[("person", "Person"), ("key", "Key"), ("policy", "Policy"), ("system", "System")]
                    ),
                ),
                ("actor_name", models.CharField()),
                ("filename", models.CharField()),
                ("size", models.PositiveBigIntegerField(help_text="In bytes.")),
                (
                    "format",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("json_lines", "JSON Lines"),
                            ("json", "JSON"),
                            ("csv", "CSV"),
                            ("markdown", "Markdown list"),
                            ("memory_md", "MEMORY.md"),
                            ("archive", "Full export"),
                        ],
                    ),
                ),
                ("encoding", models.CharField(blank=True)),
                (
                    "date_order",
                    models.CharField(blank=True, choices=[("day-first", "Day first"), ("month-first", "Month first")]),
                ),
                ("agent", models.CharField(blank=True)),
                ("workflow", models.CharField(blank=True)),
                ("dry_run", models.BooleanField(default=False)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="queued",
                    ),
                ),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("reading", "Reading the file"),
                            ("loading", "Going through the rows"),
                            ("restoring", "Restoring the history"),
                            ("embedding", "Indexing the memories"),
                        ],
                        default="reading",
                    ),
                ),
                ("progress", models.FloatField(default=0, help_text="How much of the stage is done, from 0 to 1.")),
                ("rows", models.PositiveIntegerField(default=0, help_text="How many the file holds.")),
                ("imported", models.PositiveIntegerField(default=0, help_text="In a dry run, how many would be.")),
                (
                    "known",
                    models.PositiveIntegerField(
                        default=0, help_text="Skipped: already stored, or earlier in the file."
                    ),
                ),
                (
                    "retired",
                    models.PositiveIntegerField(
                        default=0, help_text="Skipped: expired, or marked as no longer current."
                    ),
                ),
                ("rejected", models.PositiveIntegerField(default=0, help_text="Bad rows.")),
                ("ignored_columns", models.JSONField(default=list)),
                ("error", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(null=True)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "turn",
                    models.PositiveIntegerField(
                        default=0, help_text="Only the worker that took the latest turn may commit."
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0, help_text="Turns since the last progress.")),
                (
                    "decision",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="memories.decision"
                    ),
                ),
                (
                    "key",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="accounts.apikey"
                    ),
                ),
                (
                    "organisation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="imports", to="accounts.organisation"
                    ),
                ),
                (
                    "scan",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="conflicts.scan"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Chunk",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("data", models.BinaryField()),
                (
                    "job",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="chunks",
                        to="transfer.import",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Problem",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "row",
                    models.PositiveIntegerField(
                        help_text="Its place among the rows, for JSON that is all on one line."
                    ),
                ),
                ("line", models.PositiveIntegerField()),
                ("message", models.TextField()),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="problems", to="transfer.import"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StagedRow",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("line", models.PositiveIntegerField()),
                ("body", models.TextField(help_text="JSON.")),
                ("problem", models.TextField(blank=True)),
                ("table", models.CharField(blank=True, help_text="For a row of a full export.")),
                (
                    "key",
                    models.UUIDField(
                        help_text="Its id in a full export. In a dry run, a digest to spot repeats by.", null=True
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="staged_rows",
                        to="transfer.import",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="import",
            index=models.Index(
                condition=models.Q(("status__in", ("queued", "running"))), fields=["due_at"], name="imports_to_run"
            ),
        ),
        migrations.AddConstraint(
            model_name="chunk",
            constraint=models.UniqueConstraint(fields=("job", "number"), name="chunks_are_numbered"),
        ),
        migrations.AddIndex(
            model_name="stagedrow",
            index=models.Index(
                condition=models.Q(("key__isnull", False)), fields=["job", "key"], name="staged_rows_by_key"
            ),
        ),
        migrations.AddConstraint(
            model_name="stagedrow",
            constraint=models.UniqueConstraint(fields=("job", "number"), name="staged_rows_are_numbered"),
        ),
        # The planner's statistics would keep samples of the text after the rows are gone.
        migrations.RunSQL(
            "ALTER TABLE transfer_stagedrow ALTER body SET STATISTICS 0; "
            "ALTER TABLE transfer_chunk ALTER data SET STATISTICS 0",
            migrations.RunSQL.noop,
        ),
    ]
