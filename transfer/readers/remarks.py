"""What a result says about a file besides its rows. Each is counted, and none quotes the file."""

from collections.abc import Iterator, Mapping
from enum import StrEnum, auto


class Remark(StrEnum):
    CODE = auto()
    HTML = auto()
    LINK = auto()
    HEADING = auto()
    OUTSIDE_ROWS = auto()
    JSON_VALUE = auto()
    SHEET = auto()

    FOREIGN_VALUE = auto()
    SHARED_SCOPE = auto()
    UNKNOWN_SCOPE = auto()
    UNKNOWN_STATUS = auto()
    BAD_METADATA = auto()
    NO_USER = auto()
    USER_NOT_KEPT = auto()
    UNCLOSED = auto()
    UNSURE_LABEL = auto()
    UNSURE_REACH = auto()
    ONE_PAGE = auto()
    MAYBE_ONE_PAGE = auto()
    EMPTY = auto()
    MISSING = auto()
    OTHER_DETAILS = auto()

    KEPT_FOR_GAPS = auto()
    KEPT_FOR_RENAMING = auto()
    KEPT_FOR_SIZE = auto()
    KEPT_FOR_USER = auto()
    KEPT_FOR_OTHERS = auto()
    KEPT_FOR_REVIEW = auto()


LEFT_OUT = {
    Remark.CODE: ("code block", "code blocks"),
    Remark.HTML: ("comment or HTML block", "comments or HTML blocks"),
    Remark.LINK: ("bare link or image", "bare links or images"),
    Remark.HEADING: ("heading with no text", "headings with no text"),
    Remark.OUTSIDE_ROWS: ("line outside the rows", "lines outside the rows"),
    Remark.JSON_VALUE: ("JSON value that is no memory", "JSON values that are no memories"),
    Remark.SHEET: ("other sheet", "other sheets"),
}
WARNINGS = {
    Remark.FOREIGN_VALUE: "Rows whose type, role or provenance is not one of Tiebreak's, and is kept as metadata: {}.",
    Remark.SHARED_SCOPE: "Rows with a scope such as “global”, which the whole team can read: {}.",
    Remark.UNKNOWN_SCOPE: "Rows with an unknown scope, which are private to their agent: {}.",
    Remark.UNKNOWN_STATUS: "Rows with an unknown status, which is kept as metadata while they count as current: {}.",
    Remark.BAD_METADATA: "Rows whose metadata is left out, because it is over 8 KB or cannot be stored: {}.",
    Remark.NO_USER: "Rows with no user_id, which are recalled for every user: {}.",
    Remark.USER_NOT_KEPT: "Rows whose user_id is not kept as the user, so that every user can recall them: {}. To keep "
    "users apart, import with the user ids kept, and roll back any import without them.",
    Remark.UNCLOSED: "A code block or comment is never closed, so what follows it was not read.",
    Remark.UNSURE_LABEL: "Unindented lines inside a list, read as a heading of the items below them: {}. Indent one "
    "that continues the item above it.",
    Remark.UNSURE_REACH: "Lines such as “Never:” that were applied to the next paragraph only: {}. If they cover more, "
    "make those a list.",
    Remark.ONE_PAGE: "This is only part of a longer list. Export its other pages too.",
    Remark.MAYBE_ONE_PAGE: "This has exactly as many rows as mem0 stops at, so it may be cut short. Raise top_k.",
    Remark.EMPTY: "This file holds no memories.",
    Remark.MISSING: "This file is no longer in its folder.",
    Remark.OTHER_DETAILS: "Known rows whose memories have another type, tags, metadata, confidence or expiry, and "
    "keep theirs: {}.",
    Remark.KEPT_FOR_REVIEW: "Memories that were edited, but kept because their new text is held or was retired: {}. "
    "Force the sync to retire them.",
    Remark.KEPT_FOR_GAPS: "Memories missing from the file, but kept because it was not read whole: {}.",
    Remark.KEPT_FOR_RENAMING: "Memories kept because the file may have been renamed to one that was not read whole: "
    "{}. Force the sync to retire them.",
    Remark.KEPT_FOR_SIZE: "Memories missing from the file, but kept because it may be cut short, or be another "
    "file: {}. Force the sync to retire them.",
    Remark.KEPT_FOR_USER: "Memories missing from the file, but kept because it has no row of their user: {}. Force the "
    "sync to retire them.",
    Remark.KEPT_FOR_OTHERS: "Memories missing from the file, but kept because another source says them too: {}.",
}


def count_left_out(counts: Mapping[str, int]) -> int:
    return sum(counts.get(remark, 0) for remark in LEFT_OUT)


def in_words(counts: Mapping[str, int]) -> Iterator[str]:
    parts = [f"{n:,} {nouns[n > 1]}" for remark, nouns in LEFT_OUT.items() if (n := counts.get(remark))]
    if parts:
        yield f"Left out: {', '.join(parts)}."
    yield from (text.format(f"{n:,}") for remark, text in WARNINGS.items() if (n := counts.get(remark)))
