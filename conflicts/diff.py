"""A word-level diff of two memories."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher

# A number with its separators, one Chinese or Japanese character, a word, or a mark; each with the space before it.
_TOKEN = re.compile(
    r"\s*(?:\d+(?:[.,:]\d+)+|[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+(?:['’]\w+)?|\S)"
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


def diff_words(old: str, new: str) -> tuple[list[Span], list[Span]]:
    """Each text as spans, which join up to exactly that text less any trailing space."""
    a, b = _TOKEN.findall(old.rstrip()), _TOKEN.findall(new.rstrip())
    matcher = SequenceMatcher(
        a=[token.strip() for token in a], b=[token.strip() for token in b], autojunk=len(b) > MAX_EXACT_TOKENS
    )
    if matcher.ratio() < MIN_LIKENESS:
        return [Span(old.rstrip())], [Span(new.rstrip())]
    old_spans: list[Span] = []
    new_spans: list[Span] = []
    for operation, a_start, a_end, b_start, b_end in matcher.get_opcodes():
        spans_of = _unchanged if operation == "equal" else _changed
        old_spans += spans_of(a[a_start:a_end])
        new_spans += spans_of(b[b_start:b_end])
    return old_spans, new_spans


def diff_excerpts(old: str, new: str) -> tuple[list[Span], list[Span]]:
    """The diff of a line or two from each text, starting shortly before they part."""
    shared = next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
    start = max(old.rfind(" ", 0, shared - EXCERPT_LEAD), 0) if shared > 2 * EXCERPT_LEAD else 0
    return diff_words(_excerpt(old, start), _excerpt(new, start))


def _excerpt(text: str, start: int) -> str:
    end = start + EXCERPT_CHARACTERS
    return ("…" if start else "") + text[start:end] + ("…" if len(text) > end else "")


def _changed(tokens: list[str]) -> list[Span]:
    text = "".join(tokens)
    words = text.lstrip()
    return [Span(text.removesuffix(words)), Span(words, changed=True)] if words else []


def _unchanged(tokens: list[str]) -> list[Span]:
    """The middle of a long unchanged stretch is folded away, so that the changes stay in view."""
    head, middle, tail = tokens[:CONTEXT_TOKENS], tokens[CONTEXT_TOKENS:-CONTEXT_TOKENS], tokens[-CONTEXT_TOKENS:]
    if len(middle) < MIN_FOLDED_TOKENS:
        return [Span("".join(tokens))]
    return [Span("".join(head)), Span("".join(middle), folded=True), Span("".join(tail))]
