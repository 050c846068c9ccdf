import uuid

import django.db.models.deletion
import django.db.models.functions.comparison
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

from common.db import append_only


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("memories", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Conflict",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                (
                    "number",
                    models.PositiveBigIntegerField(help_text="Counts up within the organisation and never changes."),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("contradiction", "Contradiction"),
                            ("update", "Update"),
                            ("duplicate", "Duplicate"),
                            ("conflict", "Conflict"),
                        ]
                    ),
                ),
                ("severity", models.CharField(choices=[("high", "High"), ("medium", "Medium"), ("low", "Low")])),
                ("probability", models.FloatField()),
                ("title", models.TextField()),
                ("description", models.TextField()),
                (
                    "recommendation",
                    models.CharField(
                        choices=[
                            ("keep_old", "Keep Old"),
                            ("keep_new", "Keep New"),
                            ("merge", "Merge"),
                            ("remove_both", "Remove Both"),
                        ]
                    ),
                ),
                ("reason", models.TextField()),
                ("merge_text", models.TextField(blank=True)),
                ("judge", models.CharField()),
                ("judge_version", models.CharField(blank=True)),
                (
                    "status",
                    models.CharField(
                        choices=[("open", "Open"), ("resolved", "Resolved"), ("obsolete", "Obsolete")], default="open"
                    ),
                ),
                (
                    "holds_write",
                    models.BooleanField(default=False, help_text="A held write waits on it, so it heads the queue."),
                ),
                ("claimed_until", models.DateTimeField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "claimed_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "new",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="conflicts_as_new",
                        to="memories.memory",
                    ),
                ),
                (
                    "old",
                    models.ForeignKey(
                        help_text="Arrived first.",
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="conflicts_as_old",
                        to="memories.memory",
                    ),
                ),
                (
                    "organisation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="conflicts",
                        to="accounts.organisation",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PendingCheck",
            fields=[
                (
                    "memory",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="pending_check",
                        serialize=False,
                        to="memories.memory",
                    ),
                ),
                (
                    "reason",
                    models.CharField(
                        choices=[
                            ("deferred", "Its policy checks in the background"),
                            ("retry", "Its check failed, or a fallback judge answered"),
                            ("changed", "A decision changed it or its rivals"),
                        ]
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("due_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                (
                    "cause",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="memories.decision"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Ruling",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "choice",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("keep_old", "Keep old"),
                            ("keep_new", "Keep new"),
                            ("keep_both", "Keep both"),
                            ("remove_both", "Remove both"),
                            ("manual", "Manual"),
                        ],
                        help_text="Empty if it set the earlier ruling aside.",
                    ),
                ),
                (
                    "not_a_conflict",
                    models.BooleanField(default=False, help_text="The reviewer says that the judge was wrong."),
                ),
                (
                    "conflict",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="rulings",
                        to="conflicts.conflict",
                    ),
                ),
                (
                    "decision",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="rulings", to="memories.decision"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="conflict",
            name="ruling",
            field=models.OneToOneField(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="conflicts.ruling"
            ),
        ),
        migrations.CreateModel(
            name="Receipt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("agent", models.CharField()),
                ("key", models.CharField()),
                ("fingerprint", models.CharField(help_text="A digest of the request.")),
                ("outcome", models.CharField()),
                ("policy", models.CharField()),
                (
                    "decision",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memories.decision",
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="receipts", to="memories.memory"
                    ),
                ),
                (
                    "organisation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.organisation",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("organisation", "agent", "key"), name="one_receipt_per_key")
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="ruling",
            constraint=models.UniqueConstraint(fields=("conflict", "decision"), name="one_ruling_per_decision"),
        ),
        migrations.AddConstraint(
            model_name="ruling",
            constraint=models.CheckConstraint(
                condition=models.Q(("not_a_conflict", False), ("choice", "keep_both"), _connector="OR"),
                name="false_alarms_keep_both",
            ),
        ),
        migrations.AddIndex(
            model_name="conflict",
            index=models.Index(
                condition=models.Q(("status", "open")),
                fields=["organisation", "severity", "-holds_write", "-probability", "number"],
                name="conflicts_in_queue_order",
            ),
        ),
        migrations.AddIndex(
            model_name="conflict",
            index=models.Index(fields=["organisation", "-created_at"], name="conflicts_by_time"),
        ),
        migrations.AddConstraint(
            model_name="conflict",
            constraint=models.UniqueConstraint(
                django.db.models.functions.comparison.Least("old", "new"),
                django.db.models.functions.comparison.Greatest("old", "new"),
                name="one_conflict_per_pair",
            ),
        ),
        migrations.AddConstraint(
            model_name="conflict",
            constraint=models.UniqueConstraint(fields=("organisation", "number"), name="conflicts_are_numbered"),
        ),
        migrations.AddConstraint(
            model_name="conflict",
            constraint=models.CheckConstraint(
                condition=models.Q(("old", models.F("new")), _negated=True), name="no_memory_conflicts_with_itself"
            ),
        ),
        migrations.AddConstraint(
            model_name="conflict",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("ruling__isnull", False), ("status", "resolved")),
                    models.Q(("ruling", None), ("status__in", ["open", "obsolete"])),
                    _connector="OR",
                ),
                name="resolved_means_ruled",
            ),
        ),
        migrations.AddConstraint(
            model_name="conflict",
            constraint=models.CheckConstraint(
                condition=models.Q(("kind", "duplicate"), ("severity", "high"), _negated=True),
                name="a_duplicate_is_never_high",
            ),
        ),
        migrations.AddConstraint(
            model_name="conflict",
            constraint=models.CheckConstraint(
                condition=models.Q(("severity__in", ["high", "medium", "low"])), name="conflict_severity_is_known"
            ),
        ),
        append_only("conflicts_ruling"),
    ]
