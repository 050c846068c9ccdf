"""The database backend for a pooler, such as PgBouncer, that gives each transaction another server connection."""

from typing import Any

from django.db.backends.postgresql import base


class DatabaseWrapper(base.DatabaseWrapper):
    def chunked_cursor(self) -> Any:
        """A server-side cursor works only inside a transaction there.

        DISABLE_SERVER_SIDE_CURSORS would turn those off too, and the full export would hold whole tables in memory.
        """
        return super().chunked_cursor() if self.in_atomic_block else self.cursor()
