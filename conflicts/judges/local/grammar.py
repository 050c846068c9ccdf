"""Just enough English to find a sentence's subject and clauses. Whatever is not plain is reported as not found."""

import re


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


WORD = re.compile(r"[$€£#]?\w+(?:[-.,:/@+'’]\w+)*[%+#]*")
DETERMINERS = word_set("a an the my our your his her its their all every each")
PREPOSITIONS = word_set("of for in on at to from with by as into per")
PRONOUNS = word_set("he she it they him her them his its their this that these those there both")
NEGATIONS = word_set("no not never cannot without nobody none nothing neither nor")
AUXILIARIES = word_set("am is are was were has have had do does did will would must should can could may cannot")
CONJUNCTIONS = word_set(
    "and or but so because since if when while after before until once unless although though which who what where than"
)
FUNCTION_WORDS = (
    DETERMINERS | PREPOSITIONS | PRONOUNS | NEGATIONS | AUXILIARIES | CONJUNCTIONS | word_set("i we you me us be been")
)
ADVERBS = word_set("now still also always never only just currently actually usually already really")
CHANGE_VERBS = word_set(
    """moved changed switched raised lowered increased decreased reduced extended shortened postponed delayed slipped
    pushed rescheduled upgraded downgraded bumped dropped renamed renumbered scaled rose risen fell grown brought
    rebooked doubled halved"""
)
# Only in the third person and the past: a bare form is too often a noun.
VERBS = CHANGE_VERBS | word_set(
    """accepts allows arrives begins belongs caches carries charges closes comes contains costs counts covers departs
    dislikes drinks drives earns eats employs ends enjoys expires falls finishes follows gets goes grows happens hates
    holds hosts includes keeps lands lasts leaves likes listens lives loves makes meets moves needs opens owns pays
    plays prefers reads reports renews requires retries runs says seats sells sends serves ships sits sleeps slips
    speaks stands starts stays stores supports takes teaches uses wants wears weighs works writes arrived began came
    closed ended finished gave got grew lasted opened paid ran sold started took went"""
)
LABEL = re.compile(r"(?:[-*•] |\d+[.)] )?(?:\[[^]]{1,30}\] |[^:,;.]{1,40}: )?")
"""A bullet and a heading, such as "- Billing: " or "[infra] "."""
ASIDE = re.compile(r",? (?:because|so that|given that|now that)\b|, (?:as|since|after|which|who|where|having)\b")
"""The start of a reason or a remark."""
MAX_SUBJECT_WORDS = 6

_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b(?:Mr|Ms|Dr|St|Ep|No|vs)\.)(?<!\bMrs\.)(?<!\.[a-z]\.) +(?!\d+\b[^.]?$)|\n"
)


def words(text: str) -> list[str]:
    return [word.lower().replace("’", "'") for word in WORD.findall(text)]


def stems(text: str) -> set[str]:
    """The words that carry meaning, cut so that "reseals" and "resealing" match."""
    bare = (word.removesuffix("'s") for word in words(text) if word not in FUNCTION_WORDS | ADVERBS)
    return {re.sub(r"(?<=[a-z]{3})(?:ing|ed|es|e|s)$", "", word) for word in bare}


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def is_negated(text: str) -> bool:
    return any(word in NEGATIONS or word.endswith("n't") for word in words(text))


def split_label(text: str) -> tuple[str, str]:
    label = LABEL.match(text)
    end = label.end() if label else 0
    return text[:end], text[end:]


def opens_with_verb(clause: str) -> bool:
    """As "is hosted in Dublin" and "never takes sugar" do, but "stores are closed" does not."""
    first, second, *_ = [word for word in words(clause) if word not in ADVERBS] + ["", ""]
    if _is_auxiliary(first):
        return True
    return first in VERBS and not (_is_auxiliary(second) or second in VERBS or second in ("by", "of"))


def subject(clause: str) -> str:
    """The words before the verb, if they are plainly a noun phrase or a pronoun."""
    if match := re.match(r"(?:I|[Ww]e)\b", clause):
        return match[0]
    found = list(WORD.finditer(clause))[: MAX_SUBJECT_WORDS + 2]
    verb = next((word for word in found if opens_with_verb(clause[word.start() :])), None)
    phrase = clause[: verb.start()].strip() if verb else ""
    return phrase if is_noun_phrase(phrase) else ""


def is_noun_phrase(text: str) -> bool:
    keys = words(text)
    if not keys or keys[-1] in FUNCTION_WORDS or WORD.sub("", text).strip(" '’"):
        return False
    for before, word, after in zip(["of", *keys], keys, [*keys[1:], "of"], strict=False):
        joins = word in {"of", "for", "in", "on", "at"} and word != keys[0]
        if word in FUNCTION_WORDS and not joins and not (word in DETERMINERS and before in PREPOSITIONS):
            return False
        # Each of these may be a verb that the lists lack: "Rosa bakes rye", "Booked dentist".
        if re.search(r"[^'sui]s$", word) and after not in PREPOSITIONS and f"{word}'" not in text.lower():
            return False
        if re.search(r"..[^e]ed$|'(?:m|re|ve|ll|d)$", word) and before not in DETERMINERS:
            return False
    return keys[0].removesuffix("'s") not in PRONOUNS - DETERMINERS


def capitalised(text: str) -> str:
    """With a capital first letter, unless it opens with a name such as "iOS" or "prod-eu"."""
    return text[0].upper() + text[1:] if re.match(r"[a-z'’]+(?:[ ,]|$)", text) else text


def _is_auxiliary(word: str) -> bool:
    return word in AUXILIARIES or word.endswith("n't")
