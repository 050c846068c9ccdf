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
_VERSION = regex.compile(r"(?<!\d)\d++(?:\.\d++)+")
_VERSIONS_V = regex.compile(r"^v(?=\d+\.\d)")
_HEX = regex.compile(r"[\da-f]{7,}")
# Case endings, which names take too. Accents are gone by then, so the short i is a plain one.
_CYRILLIC_STEM = regex.compile(
    r"(\p{Cyrillic}{3,}?)(?:[ая]ми|[ое]го|[ое]му|[ыи]ми|[оеыи][им]|[ая][хмя]|ую|[аеиоуыьюя])"
)
# Chinese has no capitals, but most names are one of a hundred family names and two more characters.
_FAMILY_NAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗高郑梁谢宋唐许韩邓冯曹彭曾肖田董潘袁蔡蒋余于杜叶程魏苏吕丁任卢"
    "姚沈钟姜崔谭陆范汪廖石金韦贾夏付方邹熊白孟秦邱侯江尹薛闫段雷龙黎史陶贺毛郝顾龚邵万覃武钱戴严莫孔向常"
    "張劉陳楊黃趙吳孫馬羅鄭謝許韓鄧馮蕭蔣葉蘇呂盧鍾譚陸賴洪莊"
)
_CHINESE_NAME = regex.compile(rf"[{_FAMILY_NAMES}]\p{{Han}}{{2}}")
# A hash is also known by its start, as Git abbreviates it. The mark keeps that apart from a number.
SHORT_HASH, HASH_MARK = 7, "#"

STOP_WORDS = frozenset(
    """a about am an and any are as at be been but by can could did do does for from had has have he her his how i if in
    into is it its me my no not of on or our s she so t than that the their them then there they this to us was we were
    what when where which who whom whose why will with would you your
    а бы в во вы где да для до его ее если же за и из или их к как какая какие какое какои когда кто ли мне мы на нас не
    но о об он она они от по с со так то ты у уже что это я
    什么 是什 怎么 哪里 哪个 在哪 多少 是多 是谁 如何""".split()  # noqa: SIM905
)


def words_in(text: str) -> set[str]:
    """Its words and their parts, and pairs that end in a name or a number: "crate 7" is rare where neither half is."""
    tokens = list(_tokens(text))
    pairs = (_pair(first, second) for first, second in pairwise(tokens) if second[0].isupper() or second[0].isdigit())
    forms = (word for token in tokens for word in _forms(token))
    return {*forms, *pairs, *_CHINESE_NAME.findall(text, overlapped=True)} - STOP_WORDS - {""}


def words_asked_for(query: str) -> set[str]:
    """As `words_in`, with every pair, since a name is often typed without its capitals."""
    words = words_in(query)
    # The start of a hash may happen to have no letter, and then it looks like a number.
    starts = {word[:SHORT_HASH] for word in words if _HEX.fullmatch(word) and word.isdigit()}
    numbers = {word[1:] for word in words if word.startswith(HASH_MARK) and word[1:].isdigit()}
    pairs = {_pair(*pair) for pair in pairwise(_tokens(query))}
    return (words | {HASH_MARK + start for start in starts} | numbers | pairs) - {""}


def names_in(query: str) -> set[str]:
    """The words that are written as names. The first word has its capital for another reason."""
    capitalised = (word for token in list(_tokens(query))[1:] if token[0].isupper() for word in _forms(token))
    return {*capitalised, *_CHINESE_NAME.findall(query, overlapped=True)}


def _tokens(text: str) -> Iterator[str]:
    plain = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    for match in _TOKEN.finditer(_HYPHENS.sub("-", plain)):
        if match["unspaced"] and len(match[0]) > 1:
            yield from map("".join, pairwise(match[0]))
        else:
            yield match[0]


def _forms(token: str) -> Iterator[str]:
    word = _VERSIONS_V.sub("", token.casefold())
    yield from _VERSION.findall(word)
    if _VERSION.fullmatch(word):
        yield f"v{word}"  # 2.1.0-rc1 lacks this form, so 2.1.0 itself comes before it.
    for part in {word, *_JOINER.split(word)}:
        yield _stem(part)
        if _HEX.fullmatch(part) and not (part.isdigit() or part.isalpha()):
            yield HASH_MARK + part[:SHORT_HASH]


def _stem(word: str) -> str:
    match = word not in STOP_WORDS and _CYRILLIC_STEM.fullmatch(word)
    return match[1] if match else word


def _pair(first: str, second: str) -> str:
    words = [_stem(token.casefold()) for token in (first, second)]
    return " ".join(words) if STOP_WORDS.isdisjoint(words) else ""
