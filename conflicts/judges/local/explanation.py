"""Puts into words what differs between two passages, using only their own words."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby, product, takewhile

from conflicts.judges.base import Kind
from conflicts.judges.local.values import MONTH_NUMBERS, find_values
from memories.passages import split_sentences

TITLE_QUOTE = 36
DESCRIPTION_QUOTE = 160
MAX_EDIT_WORDS = 5

WORD = re.compile(r"[$€£#]?\w+(?:[-.,:/@+'’]\w+)*%?")
ACRONYM = re.compile(r"[A-Z]{1,3}s?")
NEGATION = re.compile(r"not|no|never|cannot|\w+n['’]t", re.IGNORECASE)
FILLER = frozenset(
    re.findall(
        r"\S+",
        """a about after all also always am an and any are as at be because been before being but by can could did do
        does each every for from had has have he her his i i'd i'll i'm i've if in into is it its just last may me
        more must my never new no not now of on only or our really she should since so still than that the their them
        then there they this to too up us use used uses very was we we're we've were what when which while who will
        with would you your""",
    )
)


@dataclass(frozen=True)
class Explanation:
    title: str
    description: str


class Sentence:
    def __init__(self, text: str) -> None:
        self.text = text
        self.words = list(WORD.finditer(text))
        self.keys = [word[0].lower().replace("’", "'").removesuffix("'s") for word in self.words]
        self.stems = {_stem(key) for key in self.keys if key not in FILLER}

    def quote(self, start: int, stop: int) -> str:
        """Words `start` to `stop`, widened so as not to split a value such as "3 June"."""
        left, right = self.words[start].start(), self.words[stop - 1].end()
        for value in find_values(self.text):
            if value.start < right and left < value.end:
                left, right = min(left, value.start), max(right, value.end)
        return self.text[left:right]

    def runs(self, places: list[int]) -> list[str]:
        groups = [[place for _, place in run] for _, run in groupby(enumerate(places), lambda item: item[1] - item[0])]
        return [self.quote(group[0], group[-1] + 1) for group in groups]

    def shared_with(self, other: "Sentence") -> list[str]:
        return self.runs([i for i, key in enumerate(self.keys) if key not in FILLER and _stem(key) in other.stems])

    def values_missing_from(self, other: "Sentence") -> list[str]:
        """Names and numbers that the other sentence lacks."""
        return self.runs([i for i, key in enumerate(self.keys) if self._is_value(i) and key not in other.keys])

    def _is_value(self, place: int) -> bool:
        word = self.words[place][0]
        # The first word has a capital anyway, and a short acronym such as CI or API is seldom the point.
        named = (not word[1:].islower() if place == 0 else word[0].isupper()) and not ACRONYM.fullmatch(word)
        return (named or any(character.isdigit() for character in word)) and self.keys[place] not in FILLER


def explain(kind: Kind, old: str, new: str, *, backfill: bool = False) -> Explanation:
    """`backfill` says that the new memory was stated before the old one."""
    if kind == Kind.DUPLICATE:
        return Explanation(
            f"Said twice: {_quoted(old, 2 * TITLE_QUOTE)}",
            f"{_quoted(new, DESCRIPTION_QUOTE)} repeats {_quoted(old, DESCRIPTION_QUOTE)}.",
        )
    before, after = _closest_sentences(old, new)
    edits = _edits(before, after) or _changed_values(before, after)
    topic = _topic(before, after, edits)
    says = f"The old memory says {_quoted(before.text, DESCRIPTION_QUOTE)}"
    link = {Kind.UPDATE: "reports a change:", Kind.CONFLICT: "pulls the other way:"}.get(kind, "says")
    says += f"; the new one {'says' if backfill else link} {_quoted(after.text, DESCRIPTION_QUOTE)}."
    if not edits:
        earlier, later = (after, before) if backfill else (before, after)
        if kind == Kind.UPDATE and " " in topic:
            return Explanation(f"{topic}: {_quoted(later.text, 2 * TITLE_QUOTE)}", says)
        first, second = (_quoted(text, TITLE_QUOTE + 10) for text in _from_where_they_part(earlier, later))
        return Explanation(f"{first}, then {second}" if kind == Kind.UPDATE else f"{first} or {second}", says)
    quoted = [(_quoted(was, TITLE_QUOTE), _quoted(now, TITLE_QUOTE)) for was, now in edits]
    changes = [f"{now} became {was}" if backfill else f"{was} became {now}" for was, now in quoted]
    headline = changes[0] if kind == Kind.UPDATE else " or ".join(quoted[0])
    return Explanation(f"{topic}: {headline}" if topic else headline, f"{', and '.join(changes)}. {says}")


def _closest_sentences(old: str, new: str) -> tuple[Sentence, Sentence]:
    """The two sentences that share most without being the same."""
    olds, news = split_sentences(old), split_sentences(new)
    befores = [Sentence(text) for text in [text for text in olds if text not in news] or [old]]
    afters = [Sentence(text) for text in [text for text in news if text not in olds] or [new]]
    return max(
        product(befores, afters),
        key=lambda pair: (len(pair[0].stems & pair[1].stems), len(pair[0].stems | pair[1].stems)),
    )


def _from_where_they_part(first: Sentence, second: Sentence) -> tuple[str, str]:
    """Without a long shared opening, which would fill a short quotation."""
    shared = sum(1 for _ in takewhile(lambda keys: keys[0] == keys[1], zip(first.keys, second.keys, strict=False)))
    if shared < MAX_EDIT_WORDS:
        return first.text, second.text
    return "…" + first.text[first.words[shared - 2].start() :], "…" + second.text[second.words[shared - 2].start() :]


def _edits(before: Sentence, after: Sentence) -> list[tuple[str, str]]:
    """What was replaced, if one sentence is the other with a few words changed."""
    matcher = SequenceMatcher(None, before.keys, after.keys, autojunk=False)
    edits = []
    for operation, i, i_stop, j, j_stop in matcher.get_opcodes():
        if operation == "equal":
            continue
        if max(i_stop - i, j_stop - j) > MAX_EDIT_WORDS:
            return []
        was, now = before.keys[i:i_stop], after.keys[j:j_stop]
        if any(NEGATION.fullmatch(key) for key in was + now):
            # A negation says little alone: "may" and "may not", "a car" and "no car".
            left = 1 if operation != "replace" and i and j else 0
            right = 1 if not left and i_stop < len(before.keys) and j_stop < len(after.keys) else 0
            if left or right or operation == "replace":
                edits.append((before.quote(i - left, i_stop + right), after.quote(j - left, j_stop + right)))
        elif operation == "replace" and not FILLER.issuperset(was) and not FILLER.issuperset(now):
            edits.append((before.quote(i, i_stop), after.quote(j, j_stop)))
    return list(dict.fromkeys(edits)) if matcher.ratio() >= 0.5 and len(edits) <= 2 else []


def _changed_values(before: Sentence, after: Sentence) -> list[tuple[str, str]]:
    """The one name or number on each side that the other lacks, if there is just one and they are of a sort."""
    was, now = before.values_missing_from(after), after.values_missing_from(before)
    if len(was) == len(now) == 1 and _is_number(was[0]) == _is_number(now[0]):
        return [(was[0], now[0])]
    return []


def _topic(before: Sentence, after: Sentence, edits: list[tuple[str, str]]) -> str:
    edited = " ".join(was for was, _ in edits)
    runs = [run for run in before.shared_with(after) if run not in edited]
    topic = _shortened(max(runs[:2], key=lambda run: len(run.split()), default=""), TITLE_QUOTE)
    topic = re.sub(r"['’]s$", "", topic)
    return topic[0].upper() + topic[1:] if re.match(r"[a-z']+( |$)", topic) else topic


def _is_number(text: str) -> bool:
    return not text[0].isalpha() or text.split()[0].lower() in MONTH_NUMBERS


def _stem(word: str) -> str:
    return re.sub(r"(ing|ed|es|e|s)$", "", word) if len(word) > 3 else word


def _quoted(text: str, limit: int) -> str:
    return f"“{_shortened(text, limit)}”"


def _shortened(text: str, limit: int) -> str:
    text = " ".join(text.split()).rstrip(".")
    return text if len(text) <= limit else text[:limit].rsplit(" ", 1)[0].rstrip(",;:") + "…"
