import datetime
import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0001_initial"),
        ("conflicts", "0001_initial"),
        ("memories", "0002_database_rules"),
    ]

    operations = [
        migrations.CreateModel(
            name="Schedule",
            fields=[
                (
                    "organisation",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="accounts.organisation",
                    ),
                ),
                ("time", models.TimeField(default=datetime.time(23, 55))),
                ("time_zone", models.CharField(default="UTC")),
                ("next_run_at", models.DateTimeField(help_text="Null while the schedule is off.", null=True)),
                (
                    "next_day",
                    models.DateField(help_text="The first UTC day that has not been covered to its end.", null=True),
                ),
                ("last_run_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Scan",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("date", models.DateField(help_text="The UTC day of arrival. Null for the whole store.", null=True)),
                ("workflow", models.CharField(blank=True, max_length=200)),
                ("agent", models.CharField(blank=True, max_length=200)),
                (
                    "until",
                    models.DateTimeField(
                        help_text="Later arrivals are left out, so that the scan of a busy store ends."
                    ),
                ),
                ("started_by", models.CharField()),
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
                    "unjudged",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.UUIDField(),
                        default=list,
                        help_text="Memories passed, whose check failed.",
                        size=None,
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0, help_text="Turns in a row that got nowhere.")),
                (
                    "due_at",
                    models.DateTimeField(default=django.utils.timezone.now, help_text="When its next turn may begin."),
                ),
                ("total", models.PositiveIntegerField(default=0)),
                ("done", models.PositiveIntegerField(default=0)),
                ("found", models.PositiveIntegerField(default=0, help_text="Conflicts that were not known before.")),
                (
                    "opened",
                    models.PositiveIntegerField(
                        default=0, help_text="Those of them that are `high`, and so need review."
                    ),
                ),
                (
                    "announced",
                    models.PositiveIntegerField(default=0, help_text="Those opened that webhooks have been told of."),
                ),
                (
                    "unsupported",
                    models.PositiveIntegerField(
                        default=0, help_text="Memories in a language that the judge cannot read."
                    ),
                ),
                ("degraded", models.PositiveIntegerField(default=0, help_text="Memories that a fallback judge read.")),
                ("time_spent", models.DurationField(default=datetime.timedelta)),
                ("error", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "organisation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="scans",
                        to="accounts.organisation",
                    ),
                ),
                (
                    "reached",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memories.memory",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Summary",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("date", models.DateField()),
                ("workflow", models.CharField(blank=True, max_length=200)),
                ("agent", models.CharField(blank=True, max_length=200)),
                ("prose", models.TextField(blank=True)),
                ("prose_model", models.CharField(blank=True)),
                (
                    "quoted",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.UUIDField(),
                        default=list,
                        help_text="The memories that the prose was written from.",
                        size=None,
                    ),
                ),
                (
                    "due_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="When a worker may take it, if its scan is done."
                    ),
                ),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "organisation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="summaries",
                        to="accounts.organisation",
                    ),
                ),
                (
                    "scan",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="summaries", to="conflicts.scan"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "summaries",
            },
        ),
        migrations.AddIndex(
            model_name="scan",
            index=models.Index(fields=["organisation", "-created_at"], name="scans_by_time"),
        ),
        migrations.AddIndex(
            model_name="scan",
            index=models.Index(
                condition=models.Q(("status__in", ("queued", "running"))), fields=["due_at"], name="scans_under_way"
            ),
        ),
        migrations.AddConstraint(
            model_name="scan",
            constraint=models.CheckConstraint(
                condition=models.Q(("status__in", ["queued", "running", "done", "failed", "cancelled"])),
                name="scan_status_is_known",
            ),
        ),
        migrations.AddIndex(
            model_name="summary",
            index=models.Index(condition=models.Q(("finished_at", None)), fields=["due_at"], name="summaries_to_write"),
        ),
        migrations.AddConstraint(
            model_name="summary",
            constraint=models.UniqueConstraint(
                fields=("organisation", "date", "workflow", "agent"), name="one_summary_per_day"
            ),
        ),
    ]
