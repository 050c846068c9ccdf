from django.db import migrations

from common.db import append_only


class Migration(migrations.Migration):
    dependencies = [("memories", "0001_initial")]

    operations = [
        append_only("memories_decision"),
        append_only("memories_change"),
        migrations.RunSQL(
            """
            CREATE FUNCTION refuse_edit() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN
                RAISE integrity_constraint_violation USING MESSAGE = 'a memory''s text can only be erased, for good';
            END $$;
            CREATE TRIGGER content_never_changes BEFORE UPDATE OF content ON memories_memory FOR EACH ROW
            WHEN (NEW.content <> OLD.content AND NEW.content <> '') EXECUTE FUNCTION refuse_edit();
            """,
            "DROP FUNCTION refuse_edit CASCADE",
        ),
        # The default embedding model's width. Other widths get theirs when they are first used.
        migrations.RunSQL(
            "CREATE INDEX embeddings_of_width_384 ON memories_embedding "
            "USING hnsw ((vector::vector(384)) vector_cosine_ops) WHERE vector_dims(vector) = 384",
            "DROP INDEX embeddings_of_width_384",
        ),
    ]
