import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0004_users_and_validity"),
        ("policies", "0002_policy_name"),
    ]

    operations = [
        migrations.CreateModel(
            name="TriageRule",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=100)),
                ("position", models.PositiveIntegerField(help_text="The lowest is tried first.")),
                ("active", models.BooleanField(default=True)),
                (
                    "workflow",
                    models.CharField(
                        blank=True, help_text="A pattern, in which * stands for any text.", max_length=200
                    ),
                ),
                (
                    "agent",
                    models.CharField(blank=True, help_text="A pattern for the new memory's author.", max_length=200),
                ),
                (
                    "type",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("instruction", "Instruction"),
                            ("fact", "Fact"),
                            ("decision", "Decision"),
                            ("goal", "Goal"),
                            ("commitment", "Commitment"),
                            ("preference", "Preference"),
                            ("relationship", "Relationship"),
                            ("context", "Context"),
                            ("event", "Event"),
                            ("learning", "Learning"),
                            ("observation", "Observation"),
                            ("artifact", "Artifact"),
                            ("error", "Error"),
                        ],
                    ),
                ),
                (
                    "provenance",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("explicit_statement", "Stated"),
                            ("inferred", "Inferred"),
                            ("corrected", "Corrected"),
                            ("validated", "Validated"),
                            ("observed", "Observed"),
                            ("imported", "Imported"),
                        ],
                    ),
                ),
                ("same_agent", models.BooleanField(null=True)),
                (
                    "kind",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("contradiction", "a contradiction"),
                            ("update", "an update"),
                            ("conflict", "a conflict of aims"),
                        ],
                    ),
                ),
                (
                    "recommendation",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("keep_new", "keeping the new one"),
                            ("keep_old", "keeping the old one"),
                            ("merge", "a merge"),
                            ("remove_both", "removing both"),
                        ],
                    ),
                ),
                ("partial", models.BooleanField(null=True)),
                ("weaker", models.BooleanField(null=True)),
                ("unsupported", models.BooleanField(default=False)),
                (
                    "then",
                    models.CharField(
                        choices=[
                            ("keep_new", "keep the new one"),
                            ("keep_old", "keep the old one"),
                            ("keep_both", "keep both"),
                            ("hold", "hold the write for a reviewer"),
                            ("review", "store the write and open a review"),
                        ]
                    ),
                ),
                (
                    "after_hours",
                    models.FloatField(help_text="If set, it settles reviews that have waited this long.", null=True),
                ),
                ("spot_check_share", models.FloatField(default=0.05)),
                (
                    "on_record_since",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="Earlier decisions no longer count for it."
                    ),
                ),
                (
                    "paused_at",
                    models.DateTimeField(help_text="When it paused itself, until an admin sees to it.", null=True),
                ),
                ("pause_reason", models.CharField(blank=True, help_text="Why it last did.")),
                ("deleted_at", models.DateTimeField(help_text="It is kept, because rulings name it.", null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "organisation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="triage_rules",
                        to="accounts.organisation",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("deleted_at", None)),
                        fields=("organisation", "name"),
                        name="one_triage_rule_per_name",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("then__in", ["keep_new", "keep_old", "keep_both", "hold", "review"])),
                        name="triage_action_is_known",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("after_hours", None),
                            models.Q(
                                ("after_hours__range", (0, 8760)), ("then__in", ("keep_new", "keep_old", "keep_both"))
                            ),
                            _connector="OR",
                        ),
                        name="a_timed_rule_settles",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("unsupported", False), ("then", "hold"), _connector="OR"),
                        name="the_unread_is_only_held",
                    ),
                ],
            },
        ),
    ]
