from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import typer

from common.errors import Refusal
from memory_project.home import Home


def fail(message: str, code: int = 1) -> NoReturn:
    typer.secho(message, err=True, fg="red")
    raise typer.Exit(code)


@contextmanager
def on_the_server() -> Iterator[None]:
    """Load Django against the running stack, and turn the errors that a user can mend into messages."""
    import django
    from django.db import OperationalError

    django.setup()
    try:
        yield
    except Refusal as refusal:
        fail(refusal.message)
    except OperationalError:
        fail(
            f"Cannot reach the database. Start `tiebreak up` with the same TIEBREAK_HOME ({Home.locate().path}), "
            "or set DATABASE_URL."
        )
