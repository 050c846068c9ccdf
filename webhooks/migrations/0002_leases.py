import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("webhooks", "0001_initial"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="webhook",
            name="leased_until",
        ),
        migrations.AddField(
            model_name="webhook",
            name="due_at",
            field=models.DateTimeField(default=django.utils.timezone.now, help_text="When a worker may next take it."),
        ),
        migrations.AddField(
            model_name="webhook",
            name="lease",
            field=models.UUIDField(help_text="Names the turn of the worker that has it.", null=True),
        ),
        migrations.RunSQL("UPDATE webhooks_webhook SET due_at = created_at", migrations.RunSQL.noop),
    ]
