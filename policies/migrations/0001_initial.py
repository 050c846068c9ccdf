import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Policy",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                (
                    "workflow",
                    models.CharField(blank=True, help_text="Empty for the organisation's own policy.", max_length=200),
                ),
                (
                    "rule",
                    models.CharField(
                        choices=[
                            ("ignore", "Ignore"),
                            ("flag_for_review", "Flag for review"),
                            ("human_in_loop", "Human in the loop"),
                            ("timestamp_wins", "Timestamp wins"),
                            ("planner_wins", "Planner wins"),
                        ]
                    ),
                ),
                ("webhook_url", models.CharField(blank=True, max_length=2000)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(auto_now=True)),
                (
                    "organisation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="policies", to="accounts.organisation"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "policies",
                "constraints": [
                    models.UniqueConstraint(fields=("organisation", "workflow"), name="one_policy_per_workflow"),
                    models.CheckConstraint(
                        condition=models.Q(
                            (
                                "rule__in",
                                ["ignore", "flag_for_review", "human_in_loop", "timestamp_wins", "planner_wins"],
                            )
                        ),
                        name="policy_rule_is_known",
                    ),
                ],
            },
        ),
    ]
