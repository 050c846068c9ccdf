"""What Tiebreak needs of a PostgreSQL server, and what to tell an operator whose server lacks it."""

import psycopg

from memory_project.stack.processes import StackError

OLDEST_POSTGRES = 14
OR_GO_PRIVATE = "Or unset DATABASE_URL to use a private server."


def connect(url: str) -> psycopg.Connection:
    try:
        # A pooler would lose prepared statements.
        return psycopg.connect(url, autocommit=True, prepare_threshold=None, connect_timeout=5)
    except psycopg.OperationalError as error:
        raise StackError(f"Cannot connect to DATABASE_URL: {error}\nCheck it. {OR_GO_PRIVATE}") from None


def require_fit_server(database: psycopg.Connection) -> None:
    """Creates the pgvector extension if it is missing."""
    if (major := database.info.server_version // 10_000) < OLDEST_POSTGRES:
        raise StackError(f"The server is PostgreSQL {major}. Use {OLDEST_POSTGRES} or later. {OR_GO_PRIVATE}")
    # Look first: Azure refuses the command from an ordinary user even with IF NOT EXISTS.
    if not _pgvector_version(database):
        try:
            database.execute("CREATE EXTENSION IF NOT EXISTS vector")
        except psycopg.DatabaseError as error:
            raise StackError(
                f"The database cannot use pgvector: {str(error).splitlines()[0]}. Install pgvector 0.8 or later on its "
                f"server and run `CREATE EXTENSION vector` there as a superuser. {OR_GO_PRIVATE}"
            ) from None
    version = _pgvector_version(database)
    if [int(part) for part in version.split(".")[:2]] < [0, 8]:
        raise StackError(
            f"The database has pgvector {version}. Install 0.8 or later and run `ALTER EXTENSION vector UPDATE`. "
            + OR_GO_PRIVATE
        )


def pools_transactions(url: str) -> bool:
    """Whether two clients are seen to share a server connection, or one to change its own."""
    with connect(url) as first, connect(url) as second:
        seen = [{client.execute("SELECT pg_backend_pid()").fetchone() for _ in range(10)} for client in (first, second)]
    return [len(backends) for backends in (*seen, seen[0] | seen[1])] != [1, 1, 2]


def _pgvector_version(database: psycopg.Connection) -> str:
    row = database.execute("SELECT extversion FROM pg_extension WHERE extname = 'vector'").fetchone()
    return row[0] if row else ""
