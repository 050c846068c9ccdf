import uuid

import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.core.serializers.json
import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
from django.db import migrations, models

import webhooks.models
import webhooks.signing


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("event", models.CharField()),
                ("payload", models.JSONField(encoder=django.core.serializers.json.DjangoJSONEncoder)),
                (
                    "quotes",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.UUIDField(),
                        default=list,
                        help_text="The memories whose text is in the payload.",
                        size=None,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[("pending", "Pending"), ("delivered", "Delivered"), ("failed", "Failed")],
                        default="pending",
                    ),
                ),
                ("failures", models.PositiveIntegerField(default=0, help_text="Since it was queued, or queued again.")),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("retry_until", models.DateTimeField(default=webhooks.models.end_of_retries)),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
            ],
            options={
                "verbose_name_plural": "deliveries",
            },
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("started_at", models.DateTimeField()),
                ("duration_ms", models.PositiveIntegerField()),
                ("status_code", models.PositiveSmallIntegerField(null=True)),
                ("error", models.CharField(blank=True, help_text="Empty if it succeeded.")),
                ("reply", models.TextField(blank=True, help_text="The start of the receiver's reply.")),
                (
                    "delivery",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="attempts", to="webhooks.delivery"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Webhook",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("url", models.CharField(max_length=2000)),
                (
                    "events",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(
                            choices=[
                                ("memory.conflict_opened", "A conflict needs review"),
                                ("memory.review_overdue", "A review is overdue"),
                                ("memory.conflict_resolved", "A conflict was resolved"),
                                ("memory.conflict_detected", "A write is held for review"),
                                ("memory.conflict_blocked", "A policy blocked a write"),
                                ("memory.written", "A memory was stored"),
                                ("memory.superseded", "A memory was superseded"),
                                ("memory.deleted", "A memory was removed"),
                                ("memory.expired", "A memory expired"),
                                ("memory.corrected", "A recalled memory was corrected"),
                            ]
                        ),
                        default=list,
                        size=None,
                    ),
                ),
                ("format", models.CharField(choices=[("json", "JSON"), ("slack", "Slack message")], default="json")),
                ("overdue_after_minutes", models.PositiveIntegerField(default=1440)),
                (
                    "for_policy",
                    models.BooleanField(
                        default=False, help_text="It carries the direct POST to a policy's webhook_url."
                    ),
                ),
                ("secret", models.CharField(default=webhooks.signing.new_secret)),
                ("previous_secret", models.CharField(blank=True)),
                ("previous_secret_until", models.DateTimeField(null=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("active", "Active"),
                            ("paused", "Paused by an admin"),
                            ("gone", "Disabled, because the receiver answered 410 Gone"),
                            ("unreachable", "Disabled after three days of failures"),
                        ],
                        default="active",
                    ),
                ),
                (
                    "failing_since",
                    models.DateTimeField(help_text="The first failure since the last success.", null=True),
                ),
                ("last_error", models.CharField(blank=True)),
                ("last_success_at", models.DateTimeField(null=True)),
                ("leased_until", models.DateTimeField(help_text="A worker is sending to it.", null=True)),
                (
                    "resting_until",
                    models.DateTimeField(help_text="The receiver asked for a rest, with Retry-After.", null=True),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "organisation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="webhooks", to="accounts.organisation"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Reminder",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("conflict_id", models.UUIDField()),
                (
                    "webhook",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reminders",
                        to="webhooks.webhook",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="delivery",
            name="webhook",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="deliveries",
                to="webhooks.webhook",
            ),
        ),
        migrations.AddConstraint(
            model_name="webhook",
            constraint=models.CheckConstraint(
                condition=models.Q(("status__in", ["active", "paused", "gone", "unreachable"])),
                name="webhook_status_is_known",
            ),
        ),
        migrations.AddConstraint(
            model_name="webhook",
            constraint=models.UniqueConstraint(
                models.F("organisation"),
                django.db.models.functions.text.MD5("url"),
                condition=models.Q(("for_policy", True)),
                name="one_webhook_per_policy_url",
            ),
        ),
        migrations.AddConstraint(
            model_name="reminder",
            constraint=models.UniqueConstraint(fields=("webhook", "conflict_id"), name="one_reminder_per_conflict"),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(fields=["webhook", "-created_at"], name="deliveries_by_time"),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("status", "pending")),
                fields=["webhook", "due_at", "created_at"],
                name="deliveries_to_send",
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=django.contrib.postgres.indexes.GinIndex(fields=["quotes"], name="deliveries_by_quote"),
        ),
        migrations.AddConstraint(
            model_name="delivery",
            constraint=models.CheckConstraint(
                condition=models.Q(("status__in", ["pending", "delivered", "failed"])), name="delivery_status_is_known"
            ),
        ),
    ]
