from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps

from memories.services import word_index

BATCH = 2000


def index_words(apps: StateApps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    # The live code, on purpose: the index must cut words as the searches of the running version do.
    memories = apps.get_model("memories", "Memory").objects.exclude(content="").order_by("pk")
    memories = memories.only("organisation", "user_id", "content")
    batch = list(memories[:BATCH])
    while batch:
        word_index.add(batch)
        batch = list(memories.filter(pk__gt=batch[-1].pk)[:BATCH])
    schema_editor.execute("ANALYZE memories_word")


class Migration(migrations.Migration):
    dependencies = [("memories", "0006_users_and_validity")]

    operations = [migrations.RunPython(index_words, migrations.RunPython.noop)]
