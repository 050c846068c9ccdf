from typing import Any


class ClientError(Exception):
    """Its text is written for users."""

    is_temporary = False


class NotConfigured(ClientError):
    """There is no telling which server, key or organisation is meant."""


class Unreachable(ClientError):
    """No answer came, so a change may or may not have been made."""

    is_temporary = True


class ApiError(ClientError):
    """The server said no."""

    def __init__(self, message: str, status: int, body: dict[str, Any], retry_after: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.body = body
        self.retry_after = retry_after
        self.is_temporary = status in (429, 502, 503, 504)

    def __reduce__(self) -> tuple[Any, ...]:
        """So that it can cross from a worker process."""
        return type(self), (str(self), self.status, self.body, self.retry_after)
