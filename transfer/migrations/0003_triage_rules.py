from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("transfer", "0002_leases"),
    ]

    operations = [
        migrations.AlterField(
            model_name="import",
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
