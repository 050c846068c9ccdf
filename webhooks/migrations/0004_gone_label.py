from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("webhooks", "0003_triage_rules"),
    ]

    operations = [
        migrations.AlterField(
            model_name="webhook",
            name="status",
            field=models.CharField(
                choices=[
                    ("active", "Active"),
                    ("paused", "Paused by an admin"),
                    ("gone", "Disabled, because the receiver refuses all events"),
                    ("unreachable", "Disabled after three days of failures"),
                ],
                default="active",
            ),
        ),
    ]
