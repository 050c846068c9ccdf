import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
import pgvector.django.vector
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        pgvector.django.VectorExtension(),
        migrations.CreateModel(
            name="Decision",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("number", models.PositiveBigIntegerField(help_text="Its place in the organisation's log.")),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("write", "Wrote"),
                            ("check", "Finished a check"),
                            ("keep_old", "Kept old"),
                            ("keep_new", "Kept new"),
                            ("keep_both", "Kept both"),
                            ("remove_both", "Removed both"),
                            ("manual", "Replaced both"),
                            ("keep_one", "Kept one version"),
                            ("bulk", "Decided in bulk"),
                            ("delete", "Deleted"),
                            ("restore", "Restored"),
                            ("expire", "Expired"),
                            ("erase", "Erased"),
                            ("import", "Imported"),
                            ("undo", "Undid"),
                            ("rollback", "Rolled back"),
                        ]
                    ),
                ),
                (
                    "actor_kind",
                    models.CharField(
                        choices=[("person", "Person"), ("key", "Key"), ("policy", "Policy"), ("system", "System")]
                    ),
                ),
                ("actor_name", models.CharField()),
                ("agent", models.CharField(blank=True, help_text="The agent on whose behalf it was made.")),
                ("policy", models.CharField(blank=True, help_text="The policy in force, for a write or a check.")),
                ("created_at", models.DateTimeField()),
                (
                    "cause",
                    models.ForeignKey(
                        help_text="Undoing the cause undoes this too.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="follow_ups",
                        to="memories.decision",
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
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="decisions",
                        to="accounts.organisation",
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
            name="Note",
            fields=[
                (
                    "decision",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="note",
                        serialize=False,
                        to="memories.decision",
                    ),
                ),
                ("text", models.TextField(max_length=2000)),
            ],
        ),
        migrations.CreateModel(
            name="Memory",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("content", models.TextField(max_length=10000)),
                ("agent", models.CharField(max_length=200)),
                ("workflow", models.CharField(blank=True, max_length=200)),
                (
                    "role",
                    models.CharField(
                        blank=True, choices=[("planner", "Planner"), ("executor", "Executor"), ("observer", "Observer")]
                    ),
                ),
                ("scope", models.CharField(choices=[("team", "Team"), ("private", "Private")], default="team")),
                (
                    "type",
                    models.CharField(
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
                        default="fact",
                    ),
                ),
                ("confidence", models.FloatField(default=0.8)),
                ("source", models.CharField(default="agent", max_length=200)),
                (
                    "provenance",
                    models.CharField(
                        choices=[
                            ("explicit_statement", "Stated"),
                            ("inferred", "Inferred"),
                            ("corrected", "Corrected"),
                            ("validated", "Validated"),
                            ("observed", "Observed"),
                            ("imported", "Imported"),
                        ],
                        default="explicit_statement",
                    ),
                ),
                (
                    "tags",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=64), blank=True, default=list, size=None
                    ),
                ),
                (
                    "stated_at",
                    models.DateTimeField(default=django.utils.timezone.now, help_text="When it was first said."),
                ),
                (
                    "restated_at",
                    models.DateTimeField(help_text="When it was last repeated, if that was later.", null=True),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, help_text="When it arrived.")),
                ("expires_at", models.DateTimeField(blank=True, null=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("active", "Active"),
                            ("held", "Held"),
                            ("superseded", "Superseded"),
                            ("removed", "Removed"),
                            ("expired", "Expired"),
                            ("erased", "Erased"),
                        ],
                        default="active",
                    ),
                ),
                (
                    "check_state",
                    models.CharField(
                        choices=[
                            ("done", "Done"),
                            ("skipped", "Skipped"),
                            ("pending", "Pending"),
                            ("degraded", "Degraded"),
                            ("unsupported", "Unsupported"),
                        ],
                        default="skipped",
                    ),
                ),
                (
                    "organisation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="memories",
                        to="accounts.organisation",
                    ),
                ),
                (
                    "superseded_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="predecessors",
                        to="memories.memory",
                    ),
                ),
                (
                    "supersedes",
                    models.ForeignKey(
                        help_text="What its author asked it to replace.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memories.memory",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "memories",
            },
        ),
        migrations.CreateModel(
            name="Embedding",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("model", models.CharField(db_index=True)),
                ("vector", pgvector.django.vector.VectorField()),
                (
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="embeddings", to="memories.memory"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "status_before",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("active", "Active"),
                            ("held", "Held"),
                            ("superseded", "Superseded"),
                            ("removed", "Removed"),
                            ("expired", "Expired"),
                            ("erased", "Erased"),
                        ],
                        help_text="Empty if the decision created the memory.",
                    ),
                ),
                (
                    "status_after",
                    models.CharField(
                        choices=[
                            ("active", "Active"),
                            ("held", "Held"),
                            ("superseded", "Superseded"),
                            ("removed", "Removed"),
                            ("expired", "Expired"),
                            ("erased", "Erased"),
                        ]
                    ),
                ),
                ("scope_before", models.CharField(choices=[("team", "Team"), ("private", "Private")])),
                ("scope_after", models.CharField(choices=[("team", "Team"), ("private", "Private")])),
                ("workflow_before", models.CharField(blank=True)),
                ("workflow_after", models.CharField(blank=True)),
                (
                    "decision",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="changes",
                        to="memories.decision",
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="changes", to="memories.memory"
                    ),
                ),
                (
                    "superseded_by_after",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memories.memory",
                    ),
                ),
                (
                    "superseded_by_before",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memories.memory",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Reversal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("in_force", models.BooleanField(default=True)),
                (
                    "target",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="reversals", to="memories.decision"
                    ),
                ),
                (
                    "undo",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="reverted", to="memories.decision"
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="decision",
            index=models.Index(fields=["organisation", "-created_at"], name="decisions_by_time"),
        ),
        migrations.AddConstraint(
            model_name="decision",
            constraint=models.UniqueConstraint(fields=("organisation", "number"), name="decisions_are_numbered"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["organisation", "-created_at"], name="memories_by_arrival"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["organisation", "workflow", "status"], name="memories_by_workflow"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["organisation", "agent"], name="memories_by_agent"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(django.db.models.functions.text.MD5("content"), name="memories_by_text"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("expires_at__isnull", False), ("status__in", ("active", "held"))),
                fields=["expires_at"],
                name="memories_to_expire",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.CheckConstraint(
                condition=models.Q(("status__in", ["active", "held", "superseded", "removed", "expired", "erased"])),
                name="memory_status_is_known",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.CheckConstraint(
                condition=models.Q(("scope__in", ["team", "private"])), name="memory_scope_is_known"
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.CheckConstraint(
                condition=models.Q(("confidence__range", (0, 1))), name="confidence_is_a_fraction"
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("content", ""), ("status", "erased")),
                    models.Q(models.Q(("status", "erased"), _negated=True), models.Q(("content", ""), _negated=True)),
                    _connector="OR",
                ),
                name="only_erasure_empties_a_memory",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("status", "erased"),
                    models.Q(("status", "superseded"), ("superseded_by__isnull", False)),
                    models.Q(models.Q(("status", "superseded"), _negated=True), ("superseded_by", None)),
                    _connector="OR",
                ),
                name="superseded_means_linked",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.CheckConstraint(
                condition=models.Q(("superseded_by", models.F("id")), _negated=True), name="no_memory_supersedes_itself"
            ),
        ),
        migrations.AddConstraint(
            model_name="change",
            constraint=models.UniqueConstraint(fields=("decision", "memory"), name="one_change_per_memory"),
        ),
        migrations.AddConstraint(
            model_name="reversal",
            constraint=models.UniqueConstraint(
                condition=models.Q(("in_force", True)), fields=("target",), name="a_decision_is_undone_once"
            ),
        ),
    ]
