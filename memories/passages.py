"""Cuts a text into passages short enough for the models, so that no part of a long memory goes unread."""

import re
import textwrap

PASSAGE_CHARACTERS = 400

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")


def split_sentences(text: str) -> list[str]:
    """A sentence longer than a passage is wrapped, between words where it has any."""
    return [piece for sentence in _SENTENCE_END.split(text) for piece in textwrap.wrap(sentence, PASSAGE_CHARACTERS)]


def split_passages(text: str) -> list[str]:
    """A short text is one passage, since its sentences explain each other. A long one is read sentence by sentence."""
    if len(text) <= PASSAGE_CHARACTERS:
        return [text]
    return list(dict.fromkeys(split_sentences(text))) or [text]
