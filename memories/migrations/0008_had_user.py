from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memories", "0007_index_words"),
    ]

    operations = [
        migrations.AddField(
            model_name="memory",
            name="had_user",
            field=models.BooleanField(
                default=False, help_text="Its user was erased. It stays out of other users' sight."
            ),
        ),
    ]
