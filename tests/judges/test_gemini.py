"""What is particular to Gemini: Google's errors, the thinking level, and Vertex AI."""

import json
from types import SimpleNamespace

import google.auth
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from django.core.exceptions import ImproperlyConfigured

from conflicts.judges.base import JudgeError, LastingFailure
from conflicts.llm import breaker
from memory_project.health import probe_judge
from tests.support.environment import settings_from
from tests.support.llm import TokenServer, on_loopback

MODEL_PATH = "models/gemini-3.5-flash-lite:generateContent"


@pytest.fixture(autouse=True)
def chosen(gemini, settings, monkeypatch):
    settings.JUDGE = "gemini"
    # That search would ask a cloud machine's metadata server.
    monkeypatch.setattr(google.auth, "default", lambda *_, **__: pytest.fail("Default credentials were looked for."))


@pytest.fixture
def token_server(settings):
    with on_loopback(TokenServer, settings) as server:
        yield server


@pytest.fixture
def vertex_account(settings, token_server, tmp_path):
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    account = {"client_email": "judge@acme.example", "private_key": key.decode(), "token_uri": token_server.url}
    (tmp_path / "account.json").write_text(json.dumps(account))
    settings.GEMINI_ON_VERTEX, settings.GEMINI_API_KEY = True, ""
    settings.VERTEX_PROJECT, settings.VERTEX_LOCATION = "acme", "europe-west4"
    settings.VERTEX_CREDENTIALS = str(tmp_path / "account.json")


def failure():
    with pytest.raises(JudgeError) as raised:
        probe_judge()
    return raised.value


@pytest.mark.parametrize(
    ("code", "status", "message", "advice"),
    [
        (400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key.", "GEMINI_API_KEY"),
        (403, "PERMISSION_DENIED", "Consumer has been suspended.", "GEMINI_API_KEY"),
        (404, "NOT_FOUND", "This model is no longer available.", "may be retired. Check TIEBREAK_GEMINI_MODEL"),
        (400, "INVALID_ARGUMENT", "Thinking level MINIMAL is not supported.", "TIEBREAK_GEMINI_THINKING"),
        (400, "FAILED_PRECONDITION", "User location is not supported for the API use.", "region"),
        (400, "INVALID_ARGUMENT", "The input token count exceeds the maximum.", "too long"),
        (400, "INVALID_ARGUMENT", "JSON mode is not enabled for this model.", "structured output"),
    ],
)
def test_an_error_says_what_to_change_and_quotes_nothing(gemini, code, status, message, advice):
    gemini.answer({"error": {"code": code, "status": status, "message": f"{message} swordfish"}}, status=code)
    said = str(failure())
    assert (advice in said, "swordfish" in said, len(gemini.requests)) == (True, False, 1)


@pytest.mark.parametrize(("delay", "seconds"), [("7s", 7), ("95.5s", 95.5), ("soon", breaker.PAUSE_SECONDS)])
def test_a_429_pauses_calls_for_as_long_as_its_body_says(gemini, monkeypatch, delay, seconds):
    now = 1000
    monkeypatch.setattr(breaker, "time", SimpleNamespace(monotonic=lambda: now))
    details = [
        {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": []},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay},
    ]
    gemini.answer({"error": {"code": 429, "status": "RESOURCE_EXHAUSTED", "details": details}}, status=429)
    failure()
    gemini.say({"findings": []})
    now += seconds - 0.25
    assert "paused" in str(failure())
    now += 0.25
    probe_judge()


@pytest.mark.parametrize(("reason", "is_lasting"), [("PROHIBITED_CONTENT", True), ("OTHER", False)])
def test_a_reply_that_was_stopped_says_why(gemini, reason, is_lasting):
    gemini.answer({"candidates": [{"finishReason": reason}]})
    error = failure()
    assert (reason in str(error), isinstance(error, LastingFailure)) == (True, is_lasting)


def test_a_thinking_level_is_sent_only_if_one_is_chosen(gemini, settings):
    probe_judge()
    settings.GEMINI_THINKING = settings_from(TIEBREAK_GEMINI_THINKING="Low")["GEMINI_THINKING"]
    probe_judge()
    sent = [request["body"]["generationConfig"].get("thinkingConfig") for request in gemini.requests]
    assert sent == [None, {"thinking_level": "LOW"}]


@pytest.mark.parametrize("variable", ["GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GENAI_USE_ENTERPRISE"])
def test_another_programs_variable_does_not_switch_to_vertex(gemini, monkeypatch, variable):
    monkeypatch.setenv(variable, "true")
    probe_judge()
    assert gemini.requests[0]["path"] == f"/v1/{MODEL_PATH}"


def test_vertex_takes_a_key_when_no_project_is_named(gemini, settings, monkeypatch):
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "another-programs")
    settings.GEMINI_ON_VERTEX = settings_from(TIEBREAK_GEMINI_VERTEX="true")["GEMINI_ON_VERTEX"]
    probe_judge()
    [request] = gemini.requests
    assert request["path"] == f"/v1beta1/publishers/google/{MODEL_PATH}"
    assert request["headers"]["x-goog-api-key"] == gemini.key


def test_a_vertex_account_signs_in_once_and_sends_no_key(gemini, vertex_account, token_server, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "another-programs")
    probe_judge()
    probe_judge()
    request = gemini.requests[-1]
    assert request["path"] == f"/v1beta1/projects/acme/locations/europe-west4/publishers/google/{MODEL_PATH}"
    assert (request["headers"]["Authorization"], request["headers"]["x-goog-api-key"]) == ("Bearer a-token", None)
    assert len(token_server.requests) == 1


def test_a_vertex_account_that_is_refused_says_what_to_check(gemini, vertex_account, token_server):
    token_server.answer({"error": "invalid_grant", "error_description": "swordfish"}, status=400)
    said = str(failure())
    assert ("TIEBREAK_VERTEX_CREDENTIALS" in said, "swordfish" in said, gemini.requests) == (True, False, [])


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"GEMINI_THINKING": "hard"}, "TIEBREAK_GEMINI_THINKING"),
        ({"GEMINI_ON_VERTEX": True, "GEMINI_API_KEY": ""}, "TIEBREAK_VERTEX_PROJECT"),
        ({"GEMINI_ON_VERTEX": True, "VERTEX_PROJECT": "acme", "VERTEX_CREDENTIALS": __file__}, "VERTEX_CREDENTIALS"),
    ],
)
def test_a_malformed_setting_is_named(settings, changes, named):
    for name, value in changes.items():
        setattr(settings, name, value)
    with pytest.raises(ImproperlyConfigured, match=named):
        probe_judge()
