import django.contrib.postgres.indexes
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0003_recover_makers"),
        ("memories", "0003_reading"),
    ]

    operations = [
        migrations.CreateModel(
            name="Repeat",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("agent", models.CharField(max_length=200)),
                ("stated_at", models.DateTimeField()),
                ("expires_at", models.DateTimeField(null=True)),
                (
                    "fact_key",
                    models.CharField(
                        blank=True, help_text="Empty if the memory was written with a key of its own.", max_length=1000
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddField(
            model_name="change",
            name="expires_at_after",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="change",
            name="expires_at_before",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="change",
            name="restated_at_after",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="change",
            name="restated_at_before",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="decision",
            name="by_agent_key",
            field=models.BooleanField(default=False, help_text="Kept here, since an export holds no keys."),
        ),
        migrations.AddField(
            model_name="memory",
            name="fact_key",
            field=models.CharField(blank=True, help_text="The caller's name for the fact.", max_length=1000),
        ),
        migrations.AlterField(
            model_name="decision",
            name="action",
            field=models.CharField(
                choices=[
                    ("write", "Wrote"),
                    ("repeat", "Said again"),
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
        migrations.AddIndex(
            model_name="memory",
            index=django.contrib.postgres.indexes.HashIndex(
                condition=models.Q(("fact_key", ""), _negated=True), fields=["fact_key"], name="memories_by_fact_key"
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=django.contrib.postgres.indexes.GinIndex(fields=["tags"], name="memories_by_tag"),
        ),
        migrations.AddField(
            model_name="repeat",
            name="decision",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="repeats", to="memories.decision"
            ),
        ),
        migrations.AddField(
            model_name="repeat",
            name="memory",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="repeats", to="memories.memory"
            ),
        ),
    ]
