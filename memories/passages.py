"""Cuts a text into passages short enough for the models, so that no part of a long memory goes unread."""

import re
import textwrap

PASSAGE_CHARACTERS = 400
MAX_PASSAGES = 100
# Any two packed passages in a row are longer than this, so 10,000 characters fit in MAX_PASSAGES.
PACKED_CHARACTERS = 200

# A long line that goes on in lower case was only wrapped. Half a sentence can seem to say the opposite of the whole.
_LINE_END = r"(?<![^\n]{60})\n+|\n+(?![ \t]*[a-z]+\b(?!:))"
_SENTENCE_END = re.compile(rf"(?<=[.!?])\s+|(?<=[。！？])|{_LINE_END}")


def split_sentences(text: str) -> list[str]:
    """A sentence longer than a passage is wrapped, between words where it has any."""
    wrapper = textwrap.TextWrapper(PASSAGE_CHARACTERS, replace_whitespace=False)  # So that it quotes the text exactly.
    return [piece for sentence in _SENTENCE_END.split(text) for piece in wrapper.wrap(sentence)]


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
