import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("conflicts", "0002_scans_and_summaries"),
        ("memories", "0003_reading"),
    ]

    operations = [
        migrations.AddField(
            model_name="pendingcheck",
            name="lease",
            field=models.UUIDField(help_text="Names the turn of the worker that has it.", null=True),
        ),
        migrations.AddField(
            model_name="scan",
            name="lease",
            field=models.UUIDField(help_text="Names the turn of the worker that has it.", null=True),
        ),
        migrations.AddField(
            model_name="summary",
            name="lease",
            field=models.UUIDField(help_text="Names the turn of the worker that has it.", null=True),
        ),
        migrations.AlterField(
            model_name="pendingcheck",
            name="due_at",
            field=models.DateTimeField(default=django.utils.timezone.now, help_text="When a worker may next take it."),
        ),
        migrations.AlterField(
            model_name="scan",
            name="due_at",
            field=models.DateTimeField(default=django.utils.timezone.now, help_text="When a worker may next take it."),
        ),
        migrations.AlterField(
            model_name="summary",
            name="due_at",
            field=models.DateTimeField(default=django.utils.timezone.now, help_text="When a worker may next take it."),
        ),
        migrations.AddIndex(
            model_name="pendingcheck",
            index=models.Index(fields=["due_at"], name="checks_to_run"),
        ),
    ]
