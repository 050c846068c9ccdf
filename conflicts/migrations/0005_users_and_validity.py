from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0004_users_and_validity"),
        ("conflicts", "0004_repeats_in_the_log"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="summary",
            name="one_summary_per_day",
        ),
        migrations.AddField(
            model_name="scan",
            name="user_id",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name="summary",
            name="user_id",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddConstraint(
            model_name="summary",
            constraint=models.UniqueConstraint(
                fields=("organisation", "date", "workflow", "agent", "user_id"), name="one_summary_per_day"
            ),
        ),
    ]
