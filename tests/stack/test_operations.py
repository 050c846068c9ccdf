"""Health, metrics, logs and the doctor."""

import logging
import subprocess
import sys

import pytest
from django.core.management import call_command
from prometheus_client.parser import text_string_to_metric_families

from common.logs import DiscreetFormatter
from conflicts.models import Conflict, PendingCheck
from conflicts.services.detection import writing
from memories.models import Embedding, Memory
from memory_project import doctor
from tests.support.stack import Stack
from tests.support.team import expect

pytestmark = pytest.mark.slow


@pytest.fixture
def broker_down(settings, tmp_path):
    settings.CACHES = {"default": settings.CACHES["default"] | {"LOCATION": f"unix://{tmp_path}/gone"}}


def test_readiness_names_what_is_failing_while_writes_go_on(api, client, request):
    assert set(expect(client.get("/readyz"), 200).values()) == {"ok"}
    request.getfixturevalue("broker_down")
    assert [name for name, state in expect(client.get("/readyz"), 503).items() if state != "ok"] == ["broker"]
    expect(client.get("/healthz"), 200)
    api.resolve(api.clash()[2], "keep_new")


def test_metrics_need_their_own_token(api, client, settings):
    api.clash()
    expect(client.get("/metrics", headers={"Authorization": "Bearer "}), 403)
    settings.METRICS_TOKEN = "token"
    expect(api.get("/metrics"), 403)

    text = client.get("/metrics", headers={"Authorization": "Bearer token"}).text
    samples = {(s.name, *s.labels.values()): s.value for f in text_string_to_metric_families(text) for s in f.samples}
    assert samples["tiebreak_memories", "held"] == samples["tiebreak_open_conflicts", "high"] == 1
    assert samples["tiebreak_request_seconds_count", "POST", "/api/memories", "409"] >= 1


def test_logs_have_the_request_id_and_neither_text_nor_secrets(api, client, caplog, monkeypatch):
    caplog.set_level(logging.INFO)
    caplog.handler.setFormatter(DiscreetFormatter())
    monkeypatch.setattr(writing, "draft_memory", lambda actor, **fields: {}[fields["content"]])
    api.raise_request_exception = False
    body = {"content": "Swordfish", "agent": "bot"}

    reply = api.post("/api/memories?q=Swordfish", body, headers={"X-Request-ID": "trace-7"})
    client.handler.enforce_csrf_checks = True
    client.post("/join/OneTimeToken")

    assert "error" in expect(reply, 500)
    assert reply.headers["X-Request-ID"] == "trace-7"
    assert all(part in caplog.text for part in ("ERROR [trace-7]", "in write_memory", "KeyError", "/join/"))
    assert not any(secret in caplog.text for secret in ("Swordfish", "OneTimeToken", api.secret))


DAMAGE = {
    "state that the log": lambda: Memory.objects.filter(status="active").update(scope="private"),
    "no cycle": lambda: [
        Memory.objects.exclude(pk=memory.pk).update(status="superseded", superseded_by=memory)
        for memory in Memory.objects.all()
    ],
    "held write waits": lambda: Conflict.objects.update(severity="medium", holds_write=False),
    "check coming": lambda: Embedding.objects.all().delete(),
    "open exactly": lambda: Conflict.objects.update(status="obsolete"),
    "erased memory": lambda: Memory.objects.update(status="erased", content=""),
    "private memories": lambda: Memory.objects.update(scope="private"),
}


@pytest.mark.parametrize(("invariant", "damage"), DAMAGE.items(), ids=DAMAGE)
def test_the_doctor_finds_damage(api, invariant, damage):
    api.clash()
    assert not PendingCheck.objects.exists()
    assert not any(found.offenders for found in doctor.examine())
    damage()
    assert any(invariant in found.invariant for found in doctor.examine() if found.offenders)


def test_the_migrations_match_the_models(db):
    call_command("makemigrations", "--check", "--dry-run")


def test_the_deployment_check_is_clean_behind_a_tls_proxy(tmp_path):
    environment = Stack(tmp_path, TIEBREAK_PUBLIC_URL="https://tiebreak.example").environment
    command = [sys.executable, "manage.py", "check", "--deploy", "--fail-level=WARNING"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
