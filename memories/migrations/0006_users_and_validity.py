import django.contrib.postgres.indexes
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0004_users_and_validity"),
        ("memories", "0005_times_of_earlier_changes"),
    ]

    operations = [
        migrations.CreateModel(
            name="Word",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "key", "owner", "memory", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("key", models.BigIntegerField(help_text="Of the organisation and the word.")),
                ("owner", models.BigIntegerField(help_text="Of the memory's user_id.")),
                (
                    "memory",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="words",
                        to="memories.memory",
                    ),
                ),
            ],
        ),
        migrations.RemoveIndex(
            model_name="memory",
            name="memories_by_tag",
        ),
        migrations.AddField(
            model_name="change",
            name="valid_from_after",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="change",
            name="valid_from_before",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="change",
            name="valid_to_after",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="change",
            name="valid_to_before",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="memory",
            name="metadata",
            field=models.JSONField(blank=True, default=dict, help_text="The caller's own. No judge sees it."),
        ),
        migrations.AddField(
            model_name="memory",
            name="user_id",
            field=models.CharField(blank=True, help_text="The end user whom it is about.", max_length=200),
        ),
        migrations.AddField(
            model_name="memory",
            name="valid_from",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="memory",
            name="valid_to",
            field=models.DateTimeField(
                blank=True, help_text="The first moment at which it is no longer true.", null=True
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["organisation", "user_id"], name="memories_by_user"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=django.contrib.postgres.indexes.GinIndex(fastupdate=False, fields=["tags"], name="memories_by_tag"),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.CheckConstraint(
                condition=models.Q(("valid_to__gt", models.F("valid_from"))), name="validity_ends_after_it_begins"
            ),
        ),
    ]
