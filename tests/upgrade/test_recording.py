"""A recording holds one of everything that its release could store, so that the other tests have something to lose."""

import re

import pytest

from tests.upgrade import postgres

pytestmark = pytest.mark.slow

# Django's groups are not used, and rows are staged only while an import runs.
EMPTY_TABLES = {"auth_group", "auth_group_permissions", "transfer_stagedrow"}
NOT_HELD = {
    # Erasure is final.
    "memories_change.status_before": {"erased"},
    # These last only while a worker is busy.
    "conflicts_scan.status": {"running"},
    "transfer_import.status": {"running"},
    "transfer_import.stage": {"restoring", "embedding"},
    # The story leaves these out.
    "accounts_link.purpose": {"set_up", "sign_in"},
    "accounts_link.role": {"admin", "reviewer"},
    "transfer_import.actor_kind": {"policy", "system", "person"},
    "transfer_import.format": {"archive"},
    "webhooks_webhook.status": {"unreachable"},
}
CASES = {
    "an undo of an undo": "memories_reversal WHERE NOT in_force",
    "a sweep's expiry": "memories_decision WHERE action = 'expire' AND actor_kind = 'system'",
    "a restore that cleared a lapsed expiry": """memories_memory m JOIN memories_change ON memory_id = m.id
        WHERE status_before = 'expired' AND status_after = 'active' AND expires_at IS NULL""",
    "a repeat that moved both times": """memories_memory
        WHERE restated_at > stated_at AND expires_at > created_at + interval '2 days'""",
    "a short fact key": "memories_memory WHERE tags[1] LIKE 'fact:%'",
    "a long fact key": "memories_memory WHERE tags[1] LIKE 'fact#%'",
    "a single write's receipt": "conflicts_receipt WHERE key !~ '\\n'",
    "a batch's receipt": "conflicts_receipt WHERE key ~ '\\n'",
    "a held write with a pending check": """conflicts_pendingcheck JOIN memories_memory ON id = memory_id
        WHERE status = 'held'""",
    "an agent key's own ruling": """conflicts_ruling JOIN memories_decision d ON d.id = decision_id
        JOIN accounts_apikey k ON k.id = key_id WHERE k.role = 'agent'""",
    "a false alarm": "conflicts_ruling WHERE not_a_conflict",
    "a ruling set aside": "conflicts_ruling WHERE choice = ''",
    "a memory with several vectors": "memories_embedding GROUP BY memory_id HAVING count(*) > 1",
}
NOT_ASKED = {
    "GET /api/docs": "a page",
    "GET /api/schema": "recorded apart",
    "GET /api/export/all": "recorded apart",
}


def test_it_has_rows_in_every_table(original):
    assert {table for table, rows in postgres.rows_of(original).items() if not rows} <= EMPTY_TABLES


def test_it_has_every_value_of_every_choice(release, original):
    tables, missing = postgres.rows_of(original), {}
    for name, choices in release.load("choices.json").items():
        table, column = name.split(".")
        cells = [row[column] for row in tables[table].values()]
        held = {value for cell in cells for value in (cell if isinstance(cell, list) else [cell])}
        if absent := set(choices) - held - NOT_HELD.get(name, set()):
            missing[name] = absent
    assert not missing


def test_it_has_a_delivery_of_every_event(release, original):
    events = {event for (event,) in postgres.query(original, "SELECT event FROM webhooks_delivery")}
    assert events >= set(release.load("choices.json")["webhooks_webhook.events"])


@pytest.mark.parametrize("case", CASES)
def test_it_has(original, case):
    assert postgres.query(original, f"SELECT 1 FROM {CASES[case]}")


def test_it_has_a_reply_of_every_route_that_can_be_read(release):
    asked = {f"{each['request']['method']} {each['request']['path']}" for each in release.load("replies.json.gz")}
    asked = {re.sub(r"\?.*", "", request).replace("crm/eu", "crm") for request in asked}
    routes = [route for route in release.load("surface.json")["routes"] if route.startswith(("GET /api/", "GET /v1/"))]
    unasked = {route for route in routes if not any(re.fullmatch(route.replace("{}", "[^/]+"), a) for a in asked)}
    assert unasked == NOT_ASKED.keys()
