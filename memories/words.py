"""Cuts a text, in any script, into the words by which it is indexed and looked up.

The index holds what this gave when a memory was stored, so a change here needs a migration that fills it again.
"""

import unicodedata
from collections.abc import Iterator
from itertools import pairwise

import regex

# These scripts put no space between words, or join particles to them, so every two characters count as a word.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_PART = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{_UNSPACED}]+"
_TOKEN = regex.compile(rf"(?V1)(?P<unspaced>{_UNSPACED}+)|{_PART}(?:[-_.+]{_PART})*")
_JOINER = regex.compile(r"[-_.+]")
_ACCENTS = regex.compile(r"[\u0300-\u036f]")
_HYPHENS = regex.compile(r"[\u2010-\u2013\u2212]")
_VERSION = regex.compile(r"\d+(?:\.\d+)+")
_HASH = regex.compile(r"(?=.*[a-f])(?=.*\d)[\da-f]{8,}")
# Case endings, which names take too. Accents are gone by then, so the short i is a plain one.
_CYRILLIC_STEM = regex.compile(
    r"(\p{Cyrillic}{3,}?)(?:[ая]ми|[ое]го|[ое]му|[ыи]ми|[оеыи][им]|[ая][хмя]|ую|[аеиоуыьюя])"
)
SHORT_HASH = 7

STOP_WORDS = frozenset(
    """a about am an and any are as at be been but by can could did do does for from had has have he her his how i if in
    into is it its me my no not of on or our s she so t than that the their them then there they this to us was we were
    what when where which who whom whose why will with would you your
    в во где за и из к как какая какие какое какои когда кто ли на не о по с у что это
    什么 是什 怎么 哪里 哪个 在哪 多少 是多 是谁 如何""".split()  # noqa: SIM905
)


def words_in(text: str) -> set[str]:
    """Its words and their parts, and pairs that end in a name or a number: "crate 7" is rare where neither half is."""
    tokens = list(_tokens(text))
    pairs = (_pair(first, second) for first, second in pairwise(tokens) if second[0].isupper() or second[0].isdigit())
    return {*(word for token in tokens for word in _forms(token)), *pairs} - STOP_WORDS - {""}


def words_asked_for(query: str) -> set[str]:
    """As `words_in`, with every pair, since a name is often typed without its capitals."""
    return (words_in(query) | {_pair(*pair) for pair in pairwise(_tokens(query))}) - {""}


def _tokens(text: str) -> Iterator[str]:
    plain = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    for match in _TOKEN.finditer(_HYPHENS.sub("-", plain)):
        if match["unspaced"] and len(match[0]) > 1:
            yield from map("".join, pairwise(match[0]))
        else:
            yield match[0]


def _forms(token: str) -> Iterator[str]:
    word = token.casefold()
    yield from _VERSION.findall(word)
    for part in {word, *_JOINER.split(word)}:
        yield _stem(part)
        if _HASH.fullmatch(part):
            yield part[:SHORT_HASH]


def _stem(word: str) -> str:
    match = word not in STOP_WORDS and _CYRILLIC_STEM.fullmatch(word)
    return match[1] if match else word


def _pair(first: str, second: str) -> str:
    words = [_stem(token.casefold()) for token in (first, second)]
    return " ".join(words) if STOP_WORDS.isdisjoint(words) else ""
