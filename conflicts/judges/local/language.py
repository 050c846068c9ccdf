"""Tells text that the English-only model cannot read from English, however terse, and from names and code.

A language identifier alone takes many short English lines for Dutch or Italian, so it needs a second sign as well.
"""

import re
import threading
import unicodedata
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

MIN_LEAD = 1.0
"""How far another language must lead English, in log-likelihood for each square root of the text's length."""
CLEAR_LEAD = 4.0
"""A lead that needs no second sign."""
MIN_WORDS = 3
LONGEST_NAME = 2

# Short words that are common on one side and rare on the other.
ENGLISH = frozenset(
    re.findall(
        r"\w+",
        """the and with from that this these are were been has have not does will must should would can our their they
        she his you your its which what when only every uses now never always likes prefers""",
    )
)
FOREIGN = frozenset(
    re.findall(
        r"\w+",
        """ist sind nicht kein keine keinen ein eine einen und der die das dem wir ich wird mit auf im zum el los las
        es una para por con del que en está son tiene le les est une des du pas sont nous je avec dans pour il di che
        non sono della è não uma um em aos os het een niet zijn ik op jest nie się w na je är er og och på ikke inte
        bir ve değil ei yang dan tidak pada este și la""",
    )
)
NAME_PARTICLES = frozenset({"de", "del", "den", "der", "di", "du", "la", "le", "van", "von"})
_PROSE_WORD = re.compile(r"(?<!\S)[¿¡(\"“«]?([^\W\d_]+(?:['’][^\W\d_]+)?)[)\"”».,;!?]*(?!\S)")
_QUOTED = re.compile(r"\"[^\"]*\"|“[^”]*”|`[^`]*`")
_loading = threading.Lock()


def is_readable(text: str) -> bool:
    unquoted = _QUOTED.sub(" ", text)
    if len(unquoted.split()) >= MIN_WORDS:  # A quotation in another language is only a value.
        text = unquoted
    return not _is_in_another_script(text) and not _is_in_another_language(text)


def load_identifier() -> LanguageIdentifier:
    with _loading:
        return _identifier()


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE)


def _is_in_another_language(text: str) -> bool:
    words = _PROSE_WORD.findall(text)
    if len(words) < MIN_WORDS or sum(word.lower() in ENGLISH for word in words) * 10 >= len(words):
        return False
    lowercase = [word for word in words if word.islower()]
    if NAME_PARTICLES.issuperset(lowercase) or 2 * text.count(",") >= len(words):  # Names, or a list.
        return False
    if not FOREIGN.isdisjoint(lowercase):
        return _lead(words) >= MIN_LEAD
    if len(lowercase) > 1 and not "".join(lowercase).replace("’", "").isascii():
        return _lead(lowercase) >= 2 * MIN_LEAD
    return len(lowercase) >= MIN_WORDS and _lead(lowercase) >= CLEAR_LEAD


def _lead(words: list[str]) -> float:
    prose = " ".join(words)
    ranking = load_identifier().rank(prose)
    return (ranking[0][1] - dict(ranking)["en"]) / len(prose) ** 0.5


def _is_in_another_script(text: str) -> bool:
    """Whether most words are not in Latin letters. Without spaces, about two characters count as a word."""
    if text.isascii():
        return False
    latin, other = [], 0.0
    for word in text.split():
        letters = [letter for letter in unicodedata.normalize("NFKC", word) if letter.isalpha()]
        foreign = [letter for letter in letters if not unicodedata.name(letter, "").startswith("LATIN")]
        wide = sum(unicodedata.east_asian_width(letter) == "W" for letter in foreign)
        if len(foreign) < len(letters):
            latin.append(word)
        if wide or len(foreign) > 1:
            other += max(wide / 2, len(foreign) // 8, 1)
    is_a_name = other <= LONGEST_NAME and any(word.islower() or word.endswith(":") for word in latin)
    return other > len(latin) and not is_a_name
