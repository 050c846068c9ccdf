"""Reaches the product as its users do, so that the same code drives a release and the present."""

import json
from functools import cache
from unittest import mock

from django.test import Client
from typer.testing import CliRunner

from memory_project.celery import app as celery_app
from memory_project.cli import app as cli
from tests.support.team import expect

WORK = [
    "transfer.tasks.run_due_imports",
    "conflicts.tasks.run_due_checks",
    "conflicts.tasks.run_due_scans",
    "conflicts.tasks.write_due_summaries",
]


def tiebreak(*arguments):
    # Setting Django up again would tie the log to the runner's streams, which then close.
    with mock.patch("django.setup"):
        result = CliRunner().invoke(cli, [str(argument) for argument in arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@cache
def tasks():
    celery_app.loader.import_default_modules()
    return {name: task for name, task in celery_app.tasks.items() if not name.startswith("celery.")}


def finish_work():
    """A job may take several turns, and may start another."""
    for name in WORK * 4:
        tasks()[name]()


def upload(api, data, query=""):
    return expect(api.generic("POST", f"/api/imports?{query}", data), 202)


def ask(method, path, headers, body=None):
    """The status and the content of a reply: parsed if it is JSON or JSON Lines, and otherwise as text."""
    response = Client().generic(method, path, json.dumps(body) if body else "", "application/json", headers=headers)
    text, kind = response.getvalue().decode(), response.get("Content-Type", "").partition(";")[0]
    if kind.endswith(("/json", "+json")):
        content = {"json": json.loads(text)}
    elif "json" in kind:
        content = {"json": [json.loads(line) for line in text.splitlines()]}
    else:
        content = {"text": text}
    return {"status": response.status_code, "type": kind, **content}


def answers_to(api, idempotency_key, path, body):
    """For each write of the request: its status, its memory and its decision."""
    response = api.post(path, body, headers={"Idempotency-Key": idempotency_key})
    items = response.json().get("results") or [response.json() | {"status": response.status_code}]
    return [[item["status"], item.get("memory", {}).get("id"), item.get("decision_id")] for item in items]
