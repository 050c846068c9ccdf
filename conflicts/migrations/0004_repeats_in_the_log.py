from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("conflicts", "0003_leases"),
    ]

    operations = [
        migrations.AddField(
            model_name="conflict",
            name="new_was_later",
            field=models.BooleanField(default=True, help_text="Which was said last, when the judge gave its advice."),
        ),
        migrations.AddField(
            model_name="receipt",
            name="batch_size",
            field=models.PositiveSmallIntegerField(help_text="For an item of a batch.", null=True),
        ),
        migrations.RunSQL(
            """
            UPDATE conflicts_conflict conflict SET new_was_later = false
            FROM memories_memory old_side, memories_memory new_side
            WHERE old_side.id = conflict.old_id AND new_side.id = conflict.new_id AND new_side.stated_at < old_side.stated_at
            """,
            migrations.RunSQL.noop,
        ),
    ]
