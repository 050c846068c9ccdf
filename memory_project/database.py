from typing import Any

from django.core.exceptions import ImproperlyConfigured
from psycopg import ProgrammingError
from psycopg.conninfo import conninfo_to_dict


def database_settings(url: str, *, pool_size: int = 0) -> dict[str, Any]:
    """Django's settings for a PostgreSQL URL, read as `psql` would read it."""
    try:
        options = conninfo_to_dict(url)
    except ProgrammingError:
        # The cause would quote the password.
        raise ImproperlyConfigured("DATABASE_URL must look like postgresql://USER:PASSWORD@HOST:PORT/NAME.") from None
    # The pool waits ever longer between attempts, unless it gives up early and starts afresh with the next request.
    pool = {"pool": {"min_size": 1, "max_size": pool_size, "timeout": 5, "reconnect_timeout": 3}} if pool_size else {}
    return {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": options.pop("dbname", "postgres"),
        **{name.upper(): options.pop(name, "") for name in ("user", "password", "host", "port")},
        "OPTIONS": {"connect_timeout": 5, **options, **pool},
        "CONN_MAX_AGE": 0 if pool else 600,
        "CONN_HEALTH_CHECKS": True,
    }
