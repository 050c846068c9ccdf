import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("memories", "0003_reading"),
    ]

    operations = [
        migrations.CreateModel(
            name="Notice",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("agent", models.CharField(max_length=200)),
                (
                    "reason",
                    models.CharField(
                        choices=[
                            ("superseded", "Superseded"),
                            ("removed", "Removed"),
                            ("erased", "Erased"),
                            ("expired", "Expired"),
                            ("restored", "Restored"),
                            ("released", "Released"),
                            ("rejected", "Rejected"),
                            ("held", "Held"),
                        ]
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("unacknowledged", "Unacknowledged"),
                            ("acknowledged", "Acknowledged"),
                            ("outdated", "Outdated"),
                        ],
                        default="unacknowledged",
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("acknowledged_at", models.DateTimeField(null=True)),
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
                    "heir",
                    models.ForeignKey(
                        db_index=False,
                        help_text="What the decision left in the memory's place. What stands now is at the end of its chain.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memories.memory",
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="notices",
                        to="memories.memory",
                    ),
                ),
                (
                    "organisation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="notices",
                        to="accounts.organisation",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["organisation", "agent", "status", "-created_at"], name="notices_by_agent"),
                    models.Index(fields=["organisation", "status", "-created_at"], name="notices_by_status"),
                ],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("status__in", ["unacknowledged", "acknowledged", "outdated"])),
                        name="notice_status_is_known",
                    ),
                    models.UniqueConstraint(fields=("memory", "agent", "decision"), name="one_notice_per_decision"),
                    models.UniqueConstraint(
                        condition=models.Q(("status", "unacknowledged")),
                        fields=("memory", "agent"),
                        name="one_waiting_notice",
                    ),
                ],
            },
        ),
    ]
