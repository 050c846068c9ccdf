import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0004_users_and_validity"),
        ("conflicts", "0006_partial_conflicts"),
        ("memories", "0009_triage_rules"),
        ("policies", "0003_triage_rules"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="SpotCheck",
            fields=[
                (
                    "conflict",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="spot_check",
                        serialize=False,
                        to="conflicts.conflict",
                    ),
                ),
                ("agreed", models.BooleanField(help_text="Null until it is answered.", null=True)),
                ("answered_by", models.CharField(blank=True)),
                ("answered_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.AddField(
            model_name="conflict",
            name="case",
            field=models.PositiveBigIntegerField(
                help_text="The lowest number in its case, if that has several.", null=True
            ),
        ),
        migrations.AddField(
            model_name="conflict",
            name="rule",
            field=models.ForeignKey(
                help_text="The one that dealt with it when it arose.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="policies.triagerule",
            ),
        ),
        migrations.AddField(
            model_name="conflict",
            name="was_reopened",
            field=models.BooleanField(default=False, help_text="From then on, only a person settles it."),
        ),
        migrations.AddField(
            model_name="ruling",
            name="rule",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="rulings", to="policies.triagerule"
            ),
        ),
        migrations.AddIndex(
            model_name="conflict",
            index=models.Index(
                condition=models.Q(("case__isnull", False)), fields=["organisation", "case"], name="conflicts_by_case"
            ),
        ),
    ]
