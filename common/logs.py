"""Log lines carry a request id, and never a memory's text or a secret."""

import logging
import re
import traceback
from contextvars import ContextVar
from http import HTTPStatus

request_id: ContextVar[str] = ContextVar("request_id", default="-")

_ONE_TIME_LINK = re.compile(r"(/(?:sign-in|set-up|join)/)\S+")


class DiscreetFormatter(logging.Formatter):
    """Shows where an exception arose and its type. Its message is left out, since that may quote any input."""

    def format(self, record: logging.LogRecord) -> str:
        message = _ONE_TIME_LINK.sub(r"\1…", record.getMessage())
        error = record.exc_info[1] if record.exc_info else None
        if error:
            # Celery repeats the exception in its own message.
            message = message.replace(repr(error), type(error).__name__) + self._frames(error)
        return f"{self.formatTime(record)} {record.levelname} [{request_id.get()}] {record.name} {message}"

    def _frames(self, error: BaseException) -> str:
        cause = error.__cause__
        earlier = self._frames(cause) + "\nwhich caused:" if cause and cause is not error else ""
        return f"{earlier}\n{''.join(traceback.format_tb(error.__traceback__))}{type(error).__qualname__}"


def unavailable_is_a_warning(record: logging.LogRecord) -> bool:
    """Django logs every 5xx as an error. A 503 only asks the caller to come again, which is ordinary under load."""
    if getattr(record, "status_code", None) == HTTPStatus.SERVICE_UNAVAILABLE:
        record.levelno, record.levelname = logging.WARNING, "WARNING"
    return True
