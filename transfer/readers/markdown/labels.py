"""Tells a line that names or introduces what follows it from a statement."""

import re

MAX_LABEL_LENGTH = 200
# Up to this many words without a full stop are a name for what follows, and not a statement.
LABEL_WORDS = 3
EMPHASISED = re.compile(r"(\*{1,3}|_{1,3})(?P<text>[^*_].*?)(?<![*_])\1:?")
SECTION_NUMBER = re.compile(r"^\d+(\.\d+)*[.)]\s+")
# A sentence that points ahead, or that ends by forbidding.
INTRODUCES = re.compile(
    r"\b(?:the following|as follows|these|of this|this list|listed|below)\b"
    r"|\b(?:(?:never|not)(?: do| allowed| permitted)?|avoid|forbidden|prohibited|banned|off limits)[.!*_]*$",
    re.IGNORECASE,
)
FORBIDS = re.compile(r"\b(?:never|not|don['’]ts?|avoid|forbidden|prohibited|banned)\b", re.IGNORECASE)
NAMES_PROHIBITIONS = re.compile(
    r"\b(?:(?:never|not) to do|to (?:avoid|never do)|don['’]ts|anti-?patterns|forbidden|prohibited)\b", re.IGNORECASE
)
UNFINISHED = re.compile(
    r"(?:,|\b(?:an?|the|and|or|of|to|in|on|at|by|for|from|with|than|under|into|via|is|are))$", re.IGNORECASE
)
FILE_KINDS = (
    r"[\w.-]+\.mdc?|agents|project|repo(?:sitory)?|general|memory|memories|notes|rules|instructions|guidelines|guide"
    r"|readme"
)
FILE_OWNERS = r"claude|code|agent|gemini|cursor|copilot|ai|team|my|for|and"
FILE_TITLE = re.compile(rf"(?:(?:(?P<kind>{FILE_KINDS})|{FILE_OWNERS})\b[\s:—–-]*)++", re.IGNORECASE)


def label_text(written: str) -> str:
    text = written[: 2 * MAX_LABEL_LENGTH]
    if emphasised := EMPHASISED.fullmatch(text):
        text = emphasised["text"]
    text = SECTION_NUMBER.sub("", text).rstrip(".:： ")
    return text if len(text) <= MAX_LABEL_LENGTH else f"{text[:MAX_LABEL_LENGTH]}…"


def names_the_file(title: str) -> bool:
    """A title like “Claude rules”, which would make two files' rules differ. “Claude” alone may be their subject."""
    match = FILE_TITLE.fullmatch(title[:MAX_LABEL_LENGTH])
    return bool(match and match["kind"])


def ends_in_colon(text: str) -> bool:
    return text.rstrip("*_").endswith((":", "："))


def is_label(text: str) -> bool:
    is_short = len(text.split(maxsplit=LABEL_WORDS)) <= LABEL_WORDS and len(text) <= 40
    return bool(text) and (ends_in_colon(text) or (is_short and not is_statement(text)))


def is_subheading(text: str) -> bool:
    return is_label(text) and bool(EMPHASISED.fullmatch(text))


def pointing_ahead(sentences: list[str]) -> str:
    return next((sentence for sentence in reversed(sentences) if INTRODUCES.search(sentence)), "")


def introduces_list(sentence: str) -> bool:
    return ends_in_colon(sentence) or not is_statement(sentence) or bool(INTRODUCES.search(sentence))


def is_statement(text: str) -> bool:
    return text.rstrip("*_").endswith((".", "!", "?", "。")) or ": " in text
