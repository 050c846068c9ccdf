"""What is particular to OpenAI-compatible servers: the request, and the advice for each wrong setting."""

import socket

import pytest
from django.core.exceptions import ImproperlyConfigured

from conflicts.judges.base import JudgeError
from memory_project.health import load_models, probe_judge
from memory_project.stack.startup import warn_if_the_judge_fails
from tests.support.environment import settings_from
from tests.support.judge import SCRIPTED_JUDGE


@pytest.fixture(autouse=True)
def chosen(openai, settings):
    settings.JUDGE = "openai"


def test_the_request_is_one_that_every_server_takes(openai, settings):
    probe_judge()
    settings.OPENAI_API_KEY, settings.OPENAI_BASE_URL = "", f"{openai.url}/v1/?api-version=1"
    probe_judge()

    keyed, keyless = openai.requests
    assert (keyed["path"], keyed["headers"]["Authorization"]) == ("/v1/chat/completions", f"Bearer {openai.key}")
    assert (keyless["path"], keyless["headers"]["Authorization"]) == ("/v1/chat/completions?api-version=1", None)
    body = keyed["body"]
    assert (body["model"], body["temperature"], body["max_tokens"]) == ("tiny", 0, 4096)
    assert (body["response_format"]["type"], body["response_format"]["json_schema"]["strict"]) == ("json_schema", True)


def test_options_that_a_reasoning_model_refuses_are_not_sent_again(openai):
    openai.refused_options = ["max_tokens", "temperature"]
    probe_judge()
    probe_judge()
    assert len(openai.requests) == 4
    assert set(openai.requests[-1]["body"]) == {"model", "messages", "response_format", "max_completion_tokens"}


@pytest.mark.parametrize(
    ("status", "body", "advice"),
    [
        (401, {"error": {"message": "Incorrect API key provided: swordfish"}}, "TIEBREAK_OPENAI_API_KEY"),
        (404, {"error": {"message": "swordfish", "code": "model_not_found"}}, "does not offer the model tiny"),
        (404, {"object": "error", "message": "The model `swordfish` does not exist."}, "TIEBREAK_OPENAI_MODEL"),
        (404, {"error": "model 'swordfish' not found"}, "TIEBREAK_OPENAI_MODEL"),
        (404, b"404 page not found", "TIEBREAK_OPENAI_BASE_URL"),
        (308, b"", "TIEBREAK_OPENAI_BASE_URL"),
        (200, b"<html>swordfish", "TIEBREAK_OPENAI_BASE_URL"),
        (400, {"error": {"param": "response_format"}}, "structured outputs"),
        (400, {"error": {"message": "swordfish exceeds the available context size"}}, "larger context"),
    ],
)
def test_an_error_says_what_to_change_and_quotes_nothing(openai, status, body, advice):
    openai.answer(body, status=status, headers={"Location": f"{openai.url}/elsewhere"})
    with pytest.raises(JudgeError, match=advice) as raised:
        probe_judge()
    assert "swordfish" not in str(raised.value)
    assert len(openai.requests) == 1


def test_filtered_texts_pause_nobody_elses_checks(openai):
    openai.answer({"error": {"code": "content_filter"}}, status=400)
    for _ in range(4):
        with pytest.raises(JudgeError, match="refused to answer about this text"):
            probe_judge()


def test_a_server_that_only_keeps_the_line_open_is_given_up_on(openai, settings):
    settings.OPENAI_TIMEOUT_SECONDS, openai.spaces = 0.2, 100
    with pytest.raises(JudgeError, match="did not answer in time"):
        probe_judge()


def test_a_server_that_is_down_is_a_warning_at_the_start(settings, capsys):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        settings.OPENAI_BASE_URL = f"http://127.0.0.1:{not_listening.getsockname()[1]}/v1"
        warn_if_the_judge_fails()
    assert "Check that it is running, and TIEBREAK_OPENAI_BASE_URL" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("OPENAI_BASE_URL", "127.0.0.1/v1"),
        ("OPENAI_BASE_URL", "http://127.0.0.1:swordfish/v1"),
        ("OPENAI_API_KEY", "swordfish\nx"),
        ("OPENAI_MODEL", ""),
    ],
)
def test_a_writer_with_a_malformed_setting_stops_the_start(settings, name, value):
    settings.JUDGE, settings.SUMMARY_WRITER = SCRIPTED_JUDGE, "openai"
    setattr(settings, name, value)
    with pytest.raises(ImproperlyConfigured, match=f"TIEBREAK_{name}") as raised:
        load_models()
    assert "swordfish" not in str(raised.value)


def test_readiness_checks_the_settings_and_asks_the_server_nothing(db, client, openai, settings):
    assert (client.get("/readyz").json()["models"], openai.requests) == ("ok", [])
    settings.OPENAI_MODEL = ""
    assert client.get("/readyz").json()["models"] == "failing (ImproperlyConfigured)"


def test_summaries_go_to_the_judges_server_even_beside_a_gemini_key(openai):
    chosen = settings_from(TIEBREAK_JUDGE="openai", TIEBREAK_OPENAI_BASE_URL=openai.url, GEMINI_API_KEY="dummy")
    assert (chosen["SUMMARY_WRITER"], chosen["OPENAI_BASE_URL"]) == ("openai", openai.url)


def test_a_key_for_another_program_is_not_used():
    assert settings_from(OPENAI_API_KEY="swordfish")["OPENAI_API_KEY"] == ""
