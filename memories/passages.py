"""Cuts a text into passages short enough for the models, so that no part of a long memory goes unread."""

import re
import textwrap

PASSAGE_CHARACTERS = 400
MAX_PASSAGES = 100
# Any two packed passages in a row are longer than this, so 10,000 characters fit in MAX_PASSAGES.
PACKED_CHARACTERS = 200

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")


def split_sentences(text: str) -> list[str]:
    """A sentence longer than a passage is wrapped, between words where it has any."""
    return [piece for sentence in _SENTENCE_END.split(text) for piece in textwrap.wrap(sentence, PASSAGE_CHARACTERS)]


def split_passages(text: str) -> list[str]:
    """A short text is one passage, since its sentences explain each other. A long one is read sentence by sentence."""
    if len(text) <= PASSAGE_CHARACTERS:
        return [text]
    sentences = list(dict.fromkeys(split_sentences(text)))
    return _packed(sentences) if len(sentences) > MAX_PASSAGES else sentences or [text]


def _packed(sentences: list[str]) -> list[str]:
    """Each passage costs a search and an entry in the index, so very many short sentences share them."""
    passages = sentences[:1]
    for sentence in sentences[1:]:
        if len(passages[-1]) + len(sentence) <= PACKED_CHARACTERS:
            passages[-1] += f" {sentence}"
        else:
            passages.append(sentence)
    return passages
