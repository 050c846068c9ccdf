from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("notices", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="notice",
            name="reason",
            field=models.CharField(
                choices=[
                    ("superseded", "Superseded"),
                    ("removed", "Removed"),
                    ("erased", "Erased"),
                    ("expired", "Expired"),
                    ("ended", "Ended"),
                    ("restored", "Restored"),
                    ("released", "Released"),
                    ("rejected", "Rejected"),
                    ("held", "Held"),
                ]
            ),
        ),
    ]
