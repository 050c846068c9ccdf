from django.db import migrations, models

NAMES = ["ignore", "flag_for_review", "human_in_loop", "timestamp_wins", "planner_wins"]


class Migration(migrations.Migration):
    dependencies = [("policies", "0001_initial")]

    operations = [
        migrations.RemoveConstraint("policy", "policy_rule_is_known"),
        migrations.RenameField("policy", "rule", "name"),
        migrations.AddConstraint(
            "policy", models.CheckConstraint(condition=models.Q(name__in=NAMES), name="policy_is_known")
        ),
    ]
