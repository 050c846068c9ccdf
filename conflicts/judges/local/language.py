"""Tells text that the English-only model cannot read from English, however terse, and from names and code."""

import re
import threading
import unicodedata
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

MIN_WORDS = 3
MIN_LEAD = 1.0
"""How far another language must lead English, in log-likelihood for each square root of the text's length."""

# Only words that are not also common in another language with this alphabet.
ENGLISH = frozenset(
    re.findall(
        r"\w+",
        """the and with from that this these are were been has have not does will must should would can our their they
        she his you your its which what when only every uses now never always""",
    )
)
_PROSE_WORD = re.compile(r"(?<!\S)[¿¡(\"“«]?([^\W\d_]+(?:['’][^\W\d_]+)?)[)\"”».,;!?]*(?!\S)")
_QUOTED = re.compile(r"\"[^\"]*\"|“[^”]*”|`[^`]*`")
_loading = threading.Lock()


def is_readable(text: str) -> bool:
    unquoted = _QUOTED.sub(" ", text)
    if len(unquoted.split()) >= MIN_WORDS:  # A quotation in another language is only a value.
        text = unquoted
    words = _PROSE_WORD.findall(text)
    english = sum(word.lower() in ENGLISH for word in words)
    if _is_mostly_another_script(text):
        return False
    lowercase = sum(word.islower() for word in words)
    if len(words) < MIN_WORDS or lowercase < MIN_WORDS - 1 or english * 10 >= len(words):
        return True
    prose = " ".join(words)
    ranking = load_identifier().rank(prose)
    return bool(ranking[0][1] - dict(ranking)["en"] < MIN_LEAD * len(prose) ** 0.5)


def load_identifier() -> LanguageIdentifier:
    with _loading:
        return _identifier()


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE)


def _is_mostly_another_script(text: str) -> bool:
    """Counted in words, of which scripts written without spaces fit one in about two characters."""
    if text.isascii():
        return False
    latin = other = 0.0
    for word in text.split():
        letters = [letter for letter in unicodedata.normalize("NFKC", word) if letter.isalpha()]
        foreign = [letter for letter in letters if not unicodedata.name(letter, "").startswith("LATIN")]
        wide = sum(unicodedata.east_asian_width(letter) == "W" for letter in foreign)
        latin += len(foreign) < len(letters)
        other += max(wide / 2, len(foreign) / 8, len(foreign) > 1)
    return other > latin
