import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0003_recover_makers"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="apikey",
            name="only_agent_keys_are_pinned",
        ),
        migrations.AddField(
            model_name="apikey",
            name="user_id",
            field=models.CharField(
                blank=True, help_text="The only end user that this key may act for.", max_length=200
            ),
        ),
        migrations.AddField(
            model_name="apikey",
            name="workflow",
            field=models.CharField(
                blank=True, help_text="The only workflow that this key may work in.", max_length=200
            ),
        ),
        migrations.AlterField(
            model_name="link",
            name="member",
            field=models.ForeignKey(
                help_text="Whom it is for, if a member. Their removal deletes it.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="links",
                to="accounts.membership",
            ),
        ),
        migrations.AddConstraint(
            model_name="apikey",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("role", "agent"),
                    models.Q(("agent", ""), ("agent_role", ""), ("user_id", ""), ("workflow", "")),
                    _connector="OR",
                ),
                name="only_agent_keys_are_pinned",
            ),
        ),
    ]
