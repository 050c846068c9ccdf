import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("transfer", "0001_initial"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="import",
            name="turn",
        ),
        migrations.AddField(
            model_name="import",
            name="lease",
            field=models.UUIDField(help_text="Names the turn of the worker that has it.", null=True),
        ),
        migrations.AlterField(
            model_name="import",
            name="due_at",
            field=models.DateTimeField(default=django.utils.timezone.now, help_text="When a worker may next take it."),
        ),
    ]
