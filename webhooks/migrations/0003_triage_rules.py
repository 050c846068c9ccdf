import django.contrib.postgres.fields
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("webhooks", "0002_leases"),
    ]

    operations = [
        migrations.AlterField(
            model_name="webhook",
            name="events",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.CharField(
                    choices=[
                        ("memory.conflict_opened", "A conflict needs review"),
                        ("memory.review_overdue", "A review is overdue"),
                        ("memory.conflict_resolved", "A conflict was resolved"),
                        ("memory.conflict_detected", "A write is held for review"),
                        ("memory.conflict_blocked", "A policy or a rule blocked a write"),
                        ("memory.written", "A memory was stored"),
                        ("memory.superseded", "A memory was superseded"),
                        ("memory.deleted", "A memory was removed"),
                        ("memory.expired", "A memory expired"),
                        ("memory.corrected", "A recalled memory was corrected"),
                        ("memory.rule_paused", "A triage rule paused itself"),
                    ]
                ),
                default=list,
                size=None,
            ),
        ),
    ]
