"""Words a finding's title and description, using only the memories' own words for what they say."""

import re
from dataclasses import dataclass

from conflicts.judges.advice import describe_gap
from conflicts.judges.base import Claim, Kind
from conflicts.judges.local import grammar
from conflicts.judges.local.grammar import FUNCTION_WORDS, stems
from conflicts.judges.local.rivals import Mention, find_rivals
from conflicts.judges.local.values import MONTH_NUMBERS

MAX_TITLE = 80
MIN_CLAUSE = 30
MAX_QUOTE = 60
MAX_READ = 1000

_CLAUSE_END = re.compile(rf"{grammar.ASIDE.pattern}|; | [-–—] |, (?:and|with|[a-z]+ing)\b")
_PHRASE_END = re.compile(rf", | (?:{'|'.join(grammar.CONJUNCTIONS | grammar.PREPOSITIONS - {'of', 'to'})})(?= )")
_INTRODUCTION = re.compile(r"^(?:After|With|Since|Following|Having|Because|As|Now that) [^,]+, ", re.IGNORECASE)
_CHANGED_TO = re.compile(
    rf"(?:I |we |has )?(?:{'|'.join(grammar.CHANGE_VERBS)}) (.+?) (?:back |forward |up |down )?to $", re.I
)
_LINKING_WORDS = (
    grammar.AUXILIARIES
    | grammar.ADVERBS
    | grammar.CHANGE_VERBS
    | grammar.word_set("a an the be been on at in to for of set due held scheduled booked planned fixed")
    | grammar.word_set("back forward stands falls happens lasts costs contains")
)
_RELATIONS = {
    Kind.UPDATE: "reports a change",
    Kind.CONTRADICTION: "disagrees with the {other} one and mentions no change",
    Kind.CONFLICT: "pulls against the {other} one without flatly denying it",
    Kind.DUPLICATE: "says the same as the {other} one",
}


@dataclass(frozen=True)
class Explanation:
    title: str
    description: str


@dataclass(frozen=True)
class Statement:
    sentence: str
    span: str = ""
    """The part of the sentence that is in dispute, if not all of it is."""

    @property
    def disputed(self) -> str:
        return self.span or self.sentence


def explain(kind: Kind, old: Claim, new: Claim, *, old_span: str = "", new_span: str = "") -> Explanation:
    """A title and a description. A span quotes the disputed words of a memory that also states other facts."""
    olds, news = _statements(old.content, old_span), _statements(new.content, new_span)
    earlier, later = _closest(news, olds) if new.stated_at < old.stated_at else _closest(olds, news)
    rivals = find_rivals(earlier.disputed, later.disputed) if kind in (Kind.UPDATE, Kind.CONTRADICTION) else None
    if rivals and not rivals[0].sort and sum(statement not in olds for statement in news) > 1:
        rivals = None  # A word that differs in one of several sentences may be small talk.

    if kind == Kind.DUPLICATE:
        title = _clipped(f"Said twice: {old.content}", MAX_TITLE)
    else:
        title = (rivals and _specific_title(kind, earlier, later, *rivals)) or _plain_title(earlier, later)
    sentences = [_relation(kind, old, new, rivals)]
    for name, span in (("old", old_span), ("new", new_span)):
        if span.strip() and kind != Kind.DUPLICATE:
            quote = "" if rivals else f": “{_clipped(span, MAX_QUOTE)}”"
            sentences.append(f"Only part of the {name} memory is in dispute{quote}.")
    return Explanation(title or kind.label, " ".join(sentences))


def _relation(kind: Kind, old: Claim, new: Claim, rivals: tuple[Mention, Mention] | None) -> str:
    gap = describe_gap(abs(new.stated_at - old.stated_at))
    later, earlier = ("old", "new") if new.stated_at < old.stated_at else ("new", "old")
    stated = f"stated {gap} although stored first" if later == "old" else f"stated {gap}"
    opening = f"The {later} memory, {stated},"
    if not rivals:
        return f"{opening} {_RELATIONS[kind].format(other=earlier)}."
    was, now = (_clipped(rival.text, MAX_QUOTE) for rival in rivals)
    if kind == Kind.UPDATE:
        return f"{opening} reports a change from “{was}” to “{now}”."
    return f"{opening} says “{now}” where the {earlier} one says “{was}”, and mentions no change."


def _statements(content: str, span: str) -> list[Statement]:
    sentences = grammar.sentences(content[:MAX_READ])
    if span := span[:MAX_READ].strip():
        within = [Statement(sentence, span) for sentence in sentences if span in sentence]
        if within:
            return within[:1]
        sentences = grammar.sentences(span)
    return [Statement(sentence) for sentence in sentences] or [Statement("")]


def _closest(earlier: list[Statement], later: list[Statement]) -> tuple[Statement, Statement]:
    """On each side, the sentence that shares most with the other side, leaving out those that both have."""
    firsts = [statement for statement in earlier if statement not in later] or earlier
    seconds = [statement for statement in later if statement not in earlier] or later
    first, second = (
        _most_like(" ".join(other.disputed for other in others), [own.disputed for own in side])
        for side, others in ((firsts, seconds), (seconds, firsts))
    )
    return firsts[first], seconds[second]


def _most_like(model: str, texts: list[str]) -> int:
    """The place of the text that shares most with `model`, or else of the longest, as least like small talk."""
    wanted = stems(model)
    shared = [len(stems(text) & wanted) for text in texts]
    return shared.index(max(shared)) if any(shared) else texts.index(max(texts, key=len))


def _specific_title(kind: Kind, earlier: Statement, later: Statement, was: Mention, now: Mention) -> str:
    topic = max(_topic(earlier, was, later), _topic(later, now, earlier), key=len)
    first, second = was.text, now.text
    # What both values are of is said once: "90 → 75 seats", "Cedar or Maple room".
    endings = {re.split("[.,;]", rest)[0] for rest in (earlier.disputed[was.end :], later.disputed[now.end :])}
    if (
        (unit := re.search(r" ([a-z]+)$", first))
        and second.endswith(unit[0])
        and unit[1] not in {*MONTH_NUMBERS, "am", "pm"}
    ):
        first = first.removesuffix(unit[0])
    if len(endings) == 1 and re.fullmatch(r"(?: [a-z]+){1,2}", ending := endings.pop()):
        second += ending
    title = f"{grammar.capitalised(topic)}: {first} {'→' if kind == Kind.UPDATE else 'or'} {second}"
    return title if topic and len(title) <= MAX_TITLE else ""


def _topic(statement: Statement, value: Mention, other: Statement) -> str:
    """The subject of which the value is said, if the other memory is plainly about it too."""
    lead = statement.sentence[: statement.sentence.find(statement.disputed) + value.start]
    lead = grammar.split_label(lead)[1]
    if (changed := _CHANGED_TO.match(lead)) and grammar.is_noun_phrase(changed[1]):
        subject, verbs = changed[1], []
    else:
        subject = grammar.subject(lead + value.text)
        verbs = [word for word in grammar.words(lead[len(subject) :]) if word not in _LINKING_WORDS]
    own, others = stems(subject), stems(other.sentence)
    if len(subject) >= len(lead) or own == {"user"} or 2 * len(own & others) <= len(own):
        return ""
    if verbs:
        # "Fiscal year starts: April or July" is clear enough, but "Photoshop developed: Adobe or Sony" is not.
        is_verb = len(verbs) == 1 and (verbs[0] in grammar.VERBS or verbs[0].endswith("ed"))
        if not (value.sort and is_verb and stems(verbs[0]) <= others):
            return ""
        subject += f" {verbs[0]}"
    return re.sub(r"^(?:the|our|my|his|her|their|its|an?|all|every|each) ", "", subject, flags=re.IGNORECASE)


def _plain_title(earlier: Statement, later: Statement) -> str:
    text = later.sentence
    if later.span and not text.startswith(later.span):
        subject = grammar.subject(grammar.split_label(text)[1])
        if grammar.subject(later.span):
            text = later.span
        elif subject and grammar.opens_with_verb(later.span):
            text = f"{subject} {later.span}"
    elif len(text) > MAX_TITLE:
        # A result tends to matter more than its cause: "The wrong screen came, so the repair is late".
        parts = re.split(r"; |, so (?!that)", _INTRODUCTION.sub("", text))
        parts = parts if "; " in text else parts[::-1]
        best = parts[_most_like(earlier.sentence, parts)]
        text = best if grammar.subject(best) and grammar.words(best)[0] not in grammar.PRONOUNS else text
    return grammar.capitalised(_clipped(text.lstrip("-*• "), MAX_TITLE))


def _clipped(text: str, limit: int) -> str:
    text = " ".join(text.split()).rstrip(".,;: ")
    if len(text) <= limit:
        return text
    if ends := [end.start() for end in _CLAUSE_END.finditer(text) if MIN_CLAUSE <= end.start() <= limit]:
        return text[: ends[-1]]
    ends = [end.start() for end in _PHRASE_END.finditer(text) if limit * 2 / 3 <= end.start() < limit]
    kept = text[: ends[-1]].split() if ends else text[:limit].split(" ")[:-1] or [text[: limit - 1]]
    while len(kept) > 1 and kept[-1].lower() in FUNCTION_WORDS:
        kept.pop()
    return " ".join(kept).rstrip(".,;:") + "…"
