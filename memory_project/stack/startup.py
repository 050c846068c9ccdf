"""Gets the database and the models ready. Run as a program, it prints the welcome text, or what went wrong."""

import sys

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from common.errors import Refusal
from conflicts.judges.base import JudgeError
from conflicts.llm import PROVIDERS
from memories.hub import ModelUnavailable
from memory_project.stack import requirements
from memory_project.stack.processes import StackError
from memory_project.stack.valkey import NO_ANSWER, answers_ping


def get_ready(*, demo: bool) -> str:
    from memories.services import vectors
    from memory_project.health import load_models
    from memory_project.stack.welcome import welcome

    for name, meant in settings.MISSPELT_VARIABLES.items():
        print(f"Warning: {name} is not a setting, so it is ignored. Did you mean {meant}?", file=sys.stderr)
    _check_database(settings.DATABASE_URL)
    if not answers_ping(settings.REDIS_URL):
        print(f"Warning: {NO_ANSWER}", file=sys.stderr)
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        print("Migrating the database...", file=sys.stderr)
        call_command("migrate", verbosity=0)
    print("Loading the models (the first start downloads and builds them)...", file=sys.stderr)
    load_models()
    if settings.JUDGE in PROVIDERS:
        warn_if_the_judge_fails()
    if settings.OIDC_ISSUER:
        warn_if_sign_on_fails()
    vectors.ensure_index()
    vectors.require_one_model()
    return welcome(demo=demo)


def warn_if_the_judge_fails() -> None:
    """The fallback would hide a wrong address, model or key. The start goes on, as the server may only be late."""
    from memory_project.health import probe_judge

    print("Trying the judge...", file=sys.stderr)
    try:
        probe_judge()
    except JudgeError as error:
        print(f"Warning: {error} The local judge stands in whenever it fails.", file=sys.stderr)


def warn_if_sign_on_fails() -> None:
    from accounts import provider

    try:
        provider.probe()
    except Refusal as refusal:
        print(f"Warning: single sign-on will fail. {refusal.message}", file=sys.stderr)


def _check_database(url: str) -> None:
    with requirements.connect(url) as database:
        requirements.require_fit_server(database)
    if not settings.TRANSACTION_POOLING and requirements.pools_transactions(url):
        print(
            "Warning: DATABASE_URL leads to a pooler in transaction mode. "
            "Exports and reports will fail until you set TIEBREAK_TRANSACTION_POOLING=on.",
            file=sys.stderr,
        )


if __name__ == "__main__":
    try:
        django.setup()
        print(get_ready(demo="--demo" in sys.argv))
    except (StackError, Refusal, ImproperlyConfigured, JudgeError, ModelUnavailable) as problem:
        print(problem)
        sys.exit(1)
