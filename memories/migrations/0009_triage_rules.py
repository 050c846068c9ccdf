from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memories", "0008_had_user"),
    ]

    operations = [
        migrations.AddField(
            model_name="decision",
            name="rule",
            field=models.CharField(
                blank=True, default="", help_text="The triage rule that decided in the policy's place."
            ),
        ),
        migrations.AlterField(
            model_name="decision",
            name="actor_kind",
            field=models.CharField(
                choices=[
                    ("person", "Person"),
                    ("key", "Key"),
                    ("policy", "Policy"),
                    ("rule", "Rule"),
                    ("system", "System"),
                ]
            ),
        ),
    ]
