"""What the models read of two claims: their words with days and values spelled alike, their types, and the gap."""

from dataclasses import dataclass
from datetime import timedelta
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path

from tokenizers import Tokenizer

from conflicts.judges.base import Claim
from conflicts.judges.local.days import with_dates
from conflicts.judges.local.headings import as_sentence
from conflicts.judges.local.values import align_spellings

GAPS = ((60, "months later"), (14, "weeks later"), (2, "days later"), (1, "next day"))


@dataclass(frozen=True)
class Encoded:
    ids: list[int]
    origins: list[tuple[int, int] | None]
    """For each token, its side (0 is the earlier) and the place of its word among that claim's own words."""


@cache
def load_tokenizer(path: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(path))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True  # "[SEP]" in a memory is text.
    return tokenizer


def as_read(earlier: Claim, later: Claim) -> tuple[str, str]:
    first, second = _words_of(earlier, later), _words_of(later, earlier)
    return first, align_spellings(first, second)


def _words_of(claim: Claim, other: Claim) -> str:
    text = " ".join(with_dates(claim, other).replace("’", "'").split())
    return as_sentence(text) if claim.provenance == "imported" else text


def encode(tokenizer: Tokenizer, earlier: Claim, later: Claim) -> Encoded:
    headings = _heading(earlier, timedelta()), _heading(later, later.stated_at.date() - earlier.stated_at.date())
    words, places = [], []
    for claim, heading, text in zip((earlier, later), headings, as_read(earlier, later), strict=True):
        words.append(heading + text.split())
        places.append([None] * len(heading) + _places(text.split(), claim.content.split()))
    encoding = tokenizer.encode(words[0], words[1], is_pretokenized=True)
    origins = [
        None if side is None or word is None or (place := places[side][word]) is None else (side, place)
        for side, word in zip(encoding.sequence_ids, encoding.word_ids, strict=True)
    ]
    return Encoded(encoding.ids, origins)


def _heading(claim: Claim, gap: timedelta) -> list[str]:
    """Such as "weeks later, event:". Every token costs time, so the same day and the default type go unsaid."""
    parts = [words for days, words in GAPS if gap.days >= days][:1] + [claim.type] * (claim.type != Claim.type)
    return f"{', '.join(parts)}:".split() if parts else []


def _places(read: list[str], written: list[str]) -> list[int | None]:
    """For each word as it is read, the place of the written word that it stands for."""
    if read == written:
        return list(range(len(read)))
    return [
        min(start + offset, max(start, stop - 1), len(written) - 1)
        for _, first, last, start, stop in SequenceMatcher(None, read, written, autojunk=False).get_opcodes()
        for offset in range(last - first)
    ]
