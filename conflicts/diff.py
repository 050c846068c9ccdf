"""A word-level diff of two memories."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

# A number with its separators, one Chinese or Japanese character, a word, or a mark; each with the space before it.
_TOKEN = re.compile(
    r"\s*(?:\d+(?:[.,:]\d+)+|[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+(?:['’-]\w+)*|\S)"
)
# Below this share of common words, marking the differences would mark everything and help nobody.
MIN_LIKENESS = 0.3
CONTEXT_TOKENS = 25
MIN_FOLDED_TOKENS = 60
# Beyond this, an exact comparison of repetitive text takes seconds.
MAX_EXACT_TOKENS = 600
EXCERPT_CHARACTERS = 200
EXCERPT_LEAD = 40


@dataclass(frozen=True)
class Span:
    text: str
    changed: bool = False
    folded: bool = False


@dataclass(frozen=True)
class MarkedText:
    """A text in three parts, of which only the middle one is in dispute."""

    before: list[Span]
    disputed: list[Span]
    after: list[Span]


def diff_disputed(old: str, new: str, *, old_span: str, new_span: str) -> tuple[MarkedText, MarkedText]:
    """Compares only the disputed words, or the rest would show as a change. With no span, that is the whole text."""
    (old_head, old_words, old_tail), (new_head, new_words, new_tail) = _around(old_span, old), _around(new_span, new)
    old_diff, new_diff = diff_words(old_words, new_words)
    return (
        MarkedText(_undisputed(old_head), old_diff, _undisputed(old_tail)),
        MarkedText(_undisputed(new_head), new_diff, _undisputed(new_tail)),
    )


def diff_words(old: str, new: str) -> tuple[list[Span], list[Span]]:
    """Each text as spans, which join up to exactly that text less any trailing space."""
    a, b = _TOKEN.findall(old.rstrip()), _TOKEN.findall(new.rstrip())
    runs = _compare([token.strip() for token in a], [token.strip() for token in b])
    common = sum(a_end - a_start for operation, a_start, a_end, _, _ in runs if operation == "equal")
    if 2 * common < MIN_LIKENESS * (len(a) + len(b)):
        return [Span(old.rstrip())], [Span(new.rstrip())]
    old_spans: list[Span] = []
    new_spans: list[Span] = []
    for operation, a_start, a_end, b_start, b_end in runs:
        spans_of = _unchanged if operation == "equal" else _changed
        old_spans += spans_of(a[a_start:a_end])
        new_spans += spans_of(b[b_start:b_end])
    return old_spans, new_spans


def diff_excerpts(old: str, new: str) -> tuple[list[Span], list[Span]]:
    """The diff of a line or two from each text, starting shortly before they part."""
    shared = _shared_length(old, new)
    start = max(old.rfind(" ", 0, shared - EXCERPT_LEAD), 0) if shared > EXCERPT_CHARACTERS // 2 else 0
    return diff_words(_excerpt(old, start), _excerpt(new, start))


def disputed_excerpts(old: str, new: str, *, old_span: str, new_span: str) -> tuple[list[Span], list[Span]]:
    """The diff of a line or two of the disputed words, with a little of what stands around them."""
    (old_head, old_words, old_tail), (new_head, new_words, new_tail) = _around(old_span, old), _around(new_span, new)
    old_diff, new_diff = diff_excerpts(old_words, new_words)
    return _in_context(old_head, old_diff, old_tail), _in_context(new_head, new_diff, new_tail)


def _in_context(head: str, spans: list[Span], tail: str) -> list[Span]:
    lead = head if len(head) <= EXCERPT_LEAD else f"…{head[-EXCERPT_LEAD:]}"
    return [Span(lead), *spans, Span(_excerpt(tail, 0))] if head or tail else spans


def _compare(a: list[str], b: list[str]) -> list[tuple[str, int, int, int, int]]:
    """difflib's opcodes. Setting the common ends aside first keeps a small edit in a long text exact and quick."""
    head = _shared_length(a, b)
    tail = _shared_length(a[head:][::-1], b[head:][::-1])
    a_end, b_end = len(a) - tail, len(b) - tail
    matcher = SequenceMatcher(a=a[head:a_end], b=b[head:b_end], autojunk=b_end - head > MAX_EXACT_TOKENS)
    middle = [(operation, i + head, j + head, k + head, m + head) for operation, i, j, k, m in matcher.get_opcodes()]
    return [("equal", 0, head, 0, head), *middle, ("equal", a_end, len(a), b_end, len(b))]


def _shared_length(a: Sequence[str], b: Sequence[str]) -> int:
    return next((n for n, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def _excerpt(text: str, start: int) -> str:
    end = start + EXCERPT_CHARACTERS
    return ("…" if start else "") + text[start:end] + ("…" if len(text) > end else "")


def _around(span: str, text: str) -> tuple[str, str, str]:
    return text.rstrip().partition(span) if span and span in text.rstrip() else ("", text, "")


def _undisputed(text: str) -> list[Span]:
    words = text.rstrip()
    return [*_unchanged(_TOKEN.findall(words)), Span(text.removeprefix(words))] if text else []


def _changed(tokens: list[str]) -> list[Span]:
    text = "".join(tokens)
    words = text.lstrip()
    return [Span(text.removesuffix(words)), Span(words, changed=True)] if words else []


def _unchanged(tokens: list[str]) -> list[Span]:
    """The middle of a long unchanged stretch is folded away, so that the changes stay in view."""
    head, middle, tail = tokens[:CONTEXT_TOKENS], tokens[CONTEXT_TOKENS:-CONTEXT_TOKENS], tokens[-CONTEXT_TOKENS:]
    if len(middle) < MIN_FOLDED_TOKENS:
        return [Span("".join(tokens))] if tokens else []
    return [Span("".join(head)), Span("".join(middle), folded=True), Span("".join(tail))]
