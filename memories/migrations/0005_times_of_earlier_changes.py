from django.db import migrations

# The log did not hold times, so each earlier change gets its memory's present ones. That is what as-of recall used.
BACKFILL = """
    ALTER TABLE memories_change DISABLE TRIGGER append_only;
    ALTER TABLE memories_decision DISABLE TRIGGER append_only;

    UPDATE memories_change change
    SET restated_at_before = memory.restated_at, restated_at_after = memory.restated_at,
        expires_at_before = memory.expires_at, expires_at_after = memory.expires_at
    FROM memories_memory memory
    WHERE memory.id = change.memory_id AND (memory.restated_at IS NOT NULL OR memory.expires_at IS NOT NULL);

    UPDATE memories_decision SET by_agent_key = true
    WHERE key_id IN (SELECT id FROM accounts_apikey WHERE role = 'agent')
       OR (key_id IS NULL AND actor_kind = 'key' AND agent <> '');

    SET CONSTRAINTS ALL IMMEDIATE;
    ALTER TABLE memories_change ENABLE TRIGGER append_only;
    ALTER TABLE memories_decision ENABLE TRIGGER append_only;
"""
# Erasure empties a repeat's fact key.
APPEND_ONLY = """
    CREATE TRIGGER append_only BEFORE UPDATE OF decision_id, memory_id, agent, stated_at, expires_at OR DELETE
    ON memories_repeat FOR EACH ROW EXECUTE FUNCTION refuse_rewrite()
"""


class Migration(migrations.Migration):
    dependencies = [("memories", "0004_repeats_in_the_log")]

    operations = [
        migrations.RunSQL(BACKFILL, migrations.RunSQL.noop),
        migrations.RunSQL(APPEND_ONLY, "DROP TRIGGER append_only ON memories_repeat"),
    ]
