"""The ways in which a service says no. Pages and the API show the message as it is, so it is written for users."""

from typing import Any


class Refusal(Exception):
    status = 400

    def __init__(self, message: str, **details: Any) -> None:
        super().__init__(message)
        self.message = message
        self.details = details


class Invalid(Refusal):
    @classmethod
    def field(cls, name: str, message: str) -> "Invalid":
        return cls(f"{name}: {message}", fields={name: [message]})


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class WrongState(Refusal):
    """The request made sense once, but not with things as they stand now."""

    status = 409


class TooLarge(Refusal):
    status = 413

    @classmethod
    def body(cls, limit: int) -> "TooLarge":
        return cls(f"The request body is larger than {limit // 2**20} MB.")


class Unprocessable(Refusal):
    status = 422


class TooManyAttempts(Refusal):
    status = 429


class Unavailable(Refusal):
    status = 503
