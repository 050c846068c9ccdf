"""Suggests one text that keeps a memory's undisputed facts and takes the disputed one from the memory that won."""

import re

from conflicts.judges.local import grammar
from conflicts.judges.local.grammar import opens_with_verb, stems, subject, words
from conflicts.judges.local.rivals import find_rivals, mentions
from conflicts.judges.local.values import find_values

MAX_MERGE = 10_000
MAX_SENTENCE = 600

_SEMICOLON = re.compile(r";(?: and)? ")
_COMMA = re.compile(r",(?: and)? | and ")
_LIST = re.compile(r", and |; ")
"""Marks a span of several facts, of which the winner may dispute only one."""
_QUALIFIERS = grammar.CONJUNCTIONS | {"by", "may", "can", "could", "should", "must", "only"}
_CHANGE_STEMS = stems(" ".join(grammar.CHANGE_VERBS))


def merged(loser: str, span: str, winner: str) -> str:
    """`loser` with its disputed `span` replaced from `winner`. Empty unless the result is surely sound."""
    span, winner = span.strip().removesuffix("."), winner.strip()
    if not span or not winner or len(loser) + len(winner) > MAX_MERGE or max(len(span), len(winner)) > MAX_SENTENCE:
        return ""
    if loser.count(span) != 1:
        return ""
    before, after = loser.split(span)
    if not words(before + after) or _repeats_disputed_value(f"{before} {after}", span, winner):
        return ""
    # The span's own sentence is `head`, the span and `tail`.
    head = grammar.sentences(f"{before}x")[-1][:-1]
    tail = grammar.sentences(f"x{after}")[0][1:]
    before, after = before.removesuffix(head), after.removeprefix(tail)
    if len(head + span + tail) > MAX_SENTENCE or re.search(r"\w$", head) or re.match(r"\w", tail):
        return ""
    if swapped := _with_value_swapped(head, span, tail, winner):
        return f"{before}{swapped}{after}".strip()
    label = grammar.split_label(head + span)[0]
    is_whole = re.fullmatch(r"(?:[-*•] |\d+[.)] )?", head) and not tail.strip(".!?")
    winner = winner.lstrip("-*• ") if is_whole else winner.removeprefix(label)
    if _LIST.search(span) or not _can_give_way(head + span, winner, before, after):
        return ""
    if is_whole:
        text = head + (_as_sentence(winner, like=span) if tail else winner)
    elif (rest := _without_clause(head, span, tail)) and not grammar.split_label(winner)[0]:
        text = f"{rest}. {_as_sentence(winner, like=head + span)}"
    else:
        return ""
    return f"{before}{text}{after}".strip()


def _can_give_way(sentence: str, winner: str, before: str, after: str) -> bool:
    """Whether the winner and the sentences around it would still be about what they were about."""
    owner = subject(grammar.split_label(sentence)[1])
    following = "".join(grammar.sentences(after)[:1])
    if _leans_back(following) or grammar.PRONOUNS.intersection(words(winner)[:1]):
        return False
    if owner and opens_with_verb(winner) and not stems(owner) & stems(winner):
        return False  # "Has left" would seem to be said of the subject before it.
    # An opening sentence may be all that says whom the later ones describe.
    sets_topic = owner and following and (opens_with_verb(following) or not before.strip())
    return not sets_topic or stems(owner) <= stems(subject(winner) if opens_with_verb(following) else winner)


def _repeats_disputed_value(rest: str, span: str, winner: str) -> bool:
    names = {word.lower() for word in grammar.WORD.findall(span)[1:] if word[0].isupper() and word != "I"}
    values, kept, new = ({value.meaning for value in find_values(text)} for text in (span, rest, winner))
    return bool((values - new) & kept or names.difference(words(winner)).intersection(words(rest)))


def _with_value_swapped(head: str, span: str, tail: str, winner: str) -> str:
    rivals = find_rivals(span, winner)
    if not rivals or grammar.ASIDE.search(span + tail):
        return ""  # A reason given for the old value is no reason for the new one.
    if re.match(r"\w+ed (?:the|that|an?) ", span, re.IGNORECASE):
        return ""  # "Confirmed the excess is £500" records what happened, which a new value would falsify.
    was, now = rivals
    left, right = head + span[: was.start], span[was.end :]
    says_more = stems(winner.replace(now.text, " ", 1)) - stems(head + span) - _CHANGE_STEMS
    says_more |= _QUALIFIERS.intersection(words(winner)).difference(words(head + span))
    other_values = len(mentions(span)) > len(mentions(winner))
    # "A 45-minute break" cannot take "an hour", nor "on Fridays" take "Monday".
    same_form = all(bool(re.search(form, was.text)) == bool(re.search(form, now.text)) for form in ("-", "days$"))
    if says_more or other_values or not same_form or words(left)[-1:] in (["a"], ["an"]):
        return ""
    return left + now.text + right + tail


def _without_clause(head: str, span: str, tail: str) -> str:
    """The sentence without the span, if that is one of a list of clauses and the others can stand without it."""
    label, head = grammar.split_label(head)
    # Where there are semicolons, commas belong inside the clauses.
    separator = _SEMICOLON if "; " in head + tail else _COMMA
    *befores, lead = separator.split(head)
    trail, *afters = separator.split(tail.rstrip("."))
    clause = lead + span
    owner = subject(clause)
    if trail or not (befores or afters) or any(_leans_back(other) for other in afters):
        return ""
    if lead and (lead.strip() != owner or not opens_with_verb(span)):
        return ""
    if separator is _COMMA and not all(subject(one) or opens_with_verb(one) for one in [*befores, clause, *afters]):
        return ""
    if afters and not opens_with_verb(clause):
        if opens_with_verb(afters[0]):
            if owner.lower() in ("", "i", "we"):
                return ""
            afters[0] = f"{owner} {afters[0]}"
        elif not (label or befores or words(afters[0])[:1] in (["i"], ["i'm"], ["my"], ["we"], ["our"])):
            return ""  # "Spruce cleans daily; notice is 60 days": the first clause says what the rest are about.
    text = "; ".join(befores + afters) if separator is _SEMICOLON else _listed(befores + afters)
    return label + (grammar.capitalised(text) if not label and (head + span)[0].isupper() else text)


def _listed(clauses: list[str]) -> str:
    *others, last = clauses
    joint = ", and " if len(others) > 1 or subject(last) else " and "
    return ", ".join(others) + joint + last if others else last


def _leans_back(text: str) -> bool:
    """Whether the text may need what came before it, to say who or what it means or what it is a reason for."""
    keys = [word.split("'")[0] for word in words(text)]
    return bool(grammar.PRONOUNS.intersection(keys) or grammar.CONJUNCTIONS.intersection(keys[:1]))


def _as_sentence(text: str, *, like: str) -> str:
    """With a capital and a full stop. A first word that `like` also has in lower case may be a name, and stays."""
    text = text if like[0].islower() and text.startswith(like.split()[0]) else grammar.capitalised(text)
    return text if text.rstrip("\"”')").endswith((".", "!", "?")) else f"{text}."
