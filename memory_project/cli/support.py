"""What the commands share: reaching Tiebreak, failing well, and printing other people's text."""

import json
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from enum import IntEnum
from typing import Annotated, Any, NoReturn

import typer

from common.errors import Refusal
from memory_project.cli.connection import open_client
from memory_project.client import ApiError, Client, ClientError, NotConfigured
from memory_project.home import Home

# Control characters but tab and newline, the overrides that reorder text, and halves of surrogate pairs.
UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Org = Annotated[
    str | None, typer.Option("--org", metavar="NAME", envvar="TIEBREAK_ORG", help="The local stack's organisation.")
]


class ExitCode(IntEnum):
    FAILED = 1
    USAGE = 2
    BLOCKED = 3
    UNAVAILABLE = 4
    NO_ACCESS = 5
    INTERRUPTED = 130


def safe(text: str) -> str:
    """The text with whatever a terminal would obey spelled out. Rich needs it in a `Text`, or it reads markup."""
    return UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def print_json(value: Any) -> None:
    typer.echo(json.dumps(value, indent=2))


def fail(message: str, code: int = ExitCode.FAILED) -> NoReturn:
    typer.secho(safe(message), err=True, fg="red")
    raise typer.Exit(int(code))


def exit_code_for(error: ClientError) -> ExitCode:
    match error:
        case ClientError(is_temporary=True):
            return ExitCode.UNAVAILABLE
        case NotConfigured() | ApiError(status=401 | 403):
            return ExitCode.NO_ACCESS
        case ApiError(status=400):
            return ExitCode.USAGE
    return ExitCode.FAILED


@contextmanager
def connected(org: str | None = None) -> Iterator[Client]:
    """A client of the API, whose errors become messages and exit codes."""
    try:
        with closing(open_client(org)) as client:
            yield client
    except ClientError as error:
        fail(str(error), exit_code_for(error))


@contextmanager
def on_the_server() -> Iterator[None]:
    """Load Django against the running stack, and turn the errors that a user can mend into messages."""
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.db import OperationalError

    try:
        django.setup()
        yield
    except ImproperlyConfigured as error:
        fail(str(error))
    except Refusal as refusal:
        fail(refusal.message)
    except OperationalError:
        fail(
            f"Cannot reach the database. Start `tiebreak up` with the same TIEBREAK_HOME ({Home.locate().path}), "
            "or set DATABASE_URL."
        )
