from typing import Any

from django.db import migrations

from conflicts.grouping import WAITING, assign_cases


def group_open_conflicts(apps: Any, schema_editor: Any) -> None:
    conflicts = apps.get_model("conflicts", "Conflict").objects
    for organisation in conflicts.filter(WAITING).values_list("organisation", flat=True).distinct():
        assign_cases(conflicts.filter(organisation=organisation))


class Migration(migrations.Migration):
    dependencies = [("conflicts", "0007_triage_rules_and_cases")]

    operations = [migrations.RunPython(group_open_conflicts, migrations.RunPython.noop)]
