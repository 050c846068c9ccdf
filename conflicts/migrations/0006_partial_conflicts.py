from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("conflicts", "0005_users_and_validity"),
    ]

    operations = [
        migrations.AddField(
            model_name="conflict",
            name="new_says_more",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="conflict",
            name="new_span",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="conflict",
            name="old_says_more",
            field=models.BooleanField(default=False, help_text="It also states facts that are not in dispute."),
        ),
        migrations.AddField(
            model_name="conflict",
            name="old_span",
            field=models.TextField(blank=True, default="", help_text="Its disputed words, if it says more."),
        ),
        migrations.AddField(
            model_name="conflict",
            name="partial",
            field=models.BooleanField(
                default=False, help_text="As the judge found. `advice` allows for repeats since."
            ),
        ),
    ]
