"""Turns a row's fields into the body of a write. What cannot be made out is left for the write's rules to refuse."""

import re
from typing import Any

from common.errors import Invalid
from transfer.readers.dates import DATE_FIELDS, read_moment

DEFAULTS = {"agent": "import", "source": "import", "provenance": "imported"}
CHOICE_FIELDS = ("role", "scope", "type", "provenance")
NAME_FIELDS = ("agent", "workflow", "source", "user", "user_id")
# mem0's `role` says who spoke in a chat.
CHAT_ROLES = ("user", "assistant", "system")
RETIRED = re.compile(
    r"\W*(super[sc]eded|replaced|removed|deleted|expired|erased|archived|paused|held|inactive|retired|obsolete"
    r"|outdated|deprecated|rejected|withdrawn|revoked|cancell?ed|disabled|invalid(ated)?|stale|forgotten"
    r"|not (active|current))\b",
    re.IGNORECASE,
)
CURRENT = re.compile(
    r"\W*(active|current|live|valid|enabled|accepted|approved|confirmed|verified)\W*(?:(?:supersedes|on|\d).*)?",
    re.IGNORECASE,
)
YES, NO = ("true", "yes", "y", "1"), ("false", "no", "n", "0")
# What spreadsheets and data frames write for an empty cell.
NO_VALUE = ("n/a", "#n/a", "na", "nan", "nat", "null", "none", "-")


def is_retired(fields: dict[str, Any]) -> bool:
    status, current, retired = (str(fields.get(name, "")).strip() for name in ("status", "is_current", "is_retired"))
    return bool(RETIRED.match(status)) or current.lower() in NO or retired.lower() in YES


def as_write(
    fields: dict[str, Any], *, agent: str, workflow: str, date_order: str, user_ids: bool = False
) -> dict[str, Any]:
    """The body of the row's write. `agent` and `workflow` are for a row that names none."""
    body = {name: value for name, value in fields.items() if is_value_of(name, value)}
    for name in body.keys() & NAME_FIELDS:
        body[name] = str(body[name]) if type(body[name]) is int else body[name]
    for name in body.keys() & CHOICE_FIELDS:
        body[name] = as_choice(body[name])
    for name in sorted(body.keys() & DATE_FIELDS):
        try:
            body[name] = read_moment(body[name], date_order)
        except ValueError as error:
            raise Invalid.field(name, str(error)) from None
    if body.get("role") in CHAT_ROLES:
        del body["role"]
    if isinstance(body.get("confidence"), str):
        body["confidence"] = _fraction(body["confidence"])
    if isinstance(body.get("tags"), str):
        body["tags"] = as_tags(body["tags"])
    if user_ids and "user" in body:
        body.setdefault("user_id", body.pop("user"))
    body = DEFAULTS | {"agent": agent or DEFAULTS["agent"]} | ({"workflow": workflow} if workflow else {}) | body
    return _with_user_as_workflow(body)


def is_value_of(field: str | None, value: Any) -> bool:
    """A text or a name counts whatever it says, since a user may be called Nat or Nan."""
    return field in ("content", *NAME_FIELDS) or is_given(value)


def is_given(value: Any) -> bool:
    return str(value).strip().lower() not in NO_VALUE


def as_choice(value: Any) -> str:
    return re.sub(r"[\s-]+", "_", str(value).strip().lower())


def as_tags(text: str) -> list[str]:
    return [tag for part in re.split("[,;|]", text.strip("[]{} ")) if (tag := part.strip(" '\""))]


def _fraction(text: str) -> str | float:
    number = text.strip().replace(",", ".")
    if percent := re.fullmatch(r"(\d+(?:\.\d+)?)\s*%", number):
        return float(percent[1]) / 100
    return number


def _with_user_as_workflow(body: dict[str, Any]) -> dict[str, Any]:
    """For a user id that is not kept. A workflow each keeps one user's “Likes tea” from another's “Hates tea”."""
    user = body.pop("user", None)
    if user and body.setdefault("workflow", user) != user and isinstance(tags := body.get("tags", []), list):
        body["tags"] = [*tags, f"user:{user}"]
    return body
