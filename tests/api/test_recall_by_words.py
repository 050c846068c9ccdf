import pytest

from memories.models import Memory, Status
from memories.services import pool, search, vectors, word_index

HASH = "40917352be6c0d1f8a7745e2c9b03d6f51a8e4c7"
EXACT_LIMITS = pytest.mark.parametrize("exact_limit", [pool.EXACT_SEARCH_LIMIT, 0], ids=["few", "many"])


def fill(team, texts, **fields):
    """Stores them without a check, which is quicker."""
    fields = {"organisation": team.organisation, "agent": "bot", **fields}
    memories = Memory.objects.bulk_create(Memory(content=text, **fields) for text in texts)
    vectors.store(dict(zip(memories, vectors.embed_each(texts), strict=True)))


def first(api, query, **fields):
    return [hit["content"] for hit in api.hits(query, limit=1, **fields)]


@pytest.mark.parametrize(
    ("wanted", "rivals", "queries"),
    [
        (
            "We refunded INV-20391.",
            ["Invoice INV-20319 is paid.", "Invoice CRN-20391 is paid."],
            ["INV-20391", "Is invoice inv-20391 paid?"],
        ),
        (
            f"We deployed {HASH}.",
            ["Commit 4091753fe broke the build.", "Commit 40917a52 broke the build."],
            [HASH, HASH[:7], HASH[:8], f"Did commit {HASH[:12]} break the build?"],
        ),
        ("We deployed 4091735.", ["Commit 4091753fe broke the build."], [f"Did commit {HASH} break the build?"]),
        (
            "v2.14.7 was withdrawn.",
            ["2.14.7-rc1 fixes a leak.", "2.14.17 fixes a leak.", "2.7.14 fixes a leak."],
            ["2.14.7", "Does 2.14.7 fix a leak?"],
        ),
        (
            "Zoë Dravénquist ordered licences.",
            ["Contact Dravinquist by email.", "Contact Dravenholt by phone."],
            ["dravenquist", "How do I contact Dravenquist?"],
        ),
        ("我们已为INV-20391退款。", ["发票INV-20319付款了。"], ["INV-20391", "发票ＩＮＶ－２０３９１付款了吗？"]),
        ("客户经理是赵梓萱。", ["赵雨萱喜欢用邮件。", "周梓豪喜欢用邮件。"], ["赵梓萱", "我该怎么联系赵梓萱？"]),
        ("По INV-20391 сделан возврат.", ["Счёт INV-20319 оплачен."], ["Оплачен ли счёт INV-20391?"]),
        (
            "Клиента ведёт Цветаков.",
            ["Мы знаем о Цветукове мало.", "С Цветиковым можно связаться."],
            ["Что мы знаем о Цветакове?", "с цветаковым"],
        ),
    ],
    ids=["id", "hash", "short hash", "version", "name", "Chinese id", "Chinese name", "Russian id", "Russian name"],
)
def test_a_rare_word_finds_its_memory_before_closer_wordings(team, api, wanted, rivals, queries):
    fill(team, [wanted, *rivals])
    assert {query: first(api, query) for query in queries} == {query: [wanted] for query in queries}


def test_hits_are_ordered_by_a_score_of_at_most_one(team, api):
    text = f"Commit {HASH} of v2.14.7 closes INV-20391."
    fill(team, ["The cat sleeps.", "INV-20391 is overdue.", text, "Commits close invoices."])
    hits = api.hits(text)
    scores = [hit["score"] for hit in hits]
    assert (len(hits), hits[0]["content"]) == (4, text)
    assert scores == sorted(scores, reverse=True)
    assert scores[0] <= 1


@EXACT_LIMITS
@pytest.mark.parametrize(
    ("others", "wanted", "filters"),
    [
        ({"status": Status.REMOVED}, {}, {}),
        ({"workflow": "sales"}, {"workflow": "billing"}, {"workflow": "billing"}),
        ({}, {"type": "event"}, {"type": "event"}),
        ({"tags": ["a"]}, {"tags": ["a", "b"]}, {"tags": ["a", "b"]}),
        ({}, {"metadata": {"a": 1, "b": 2}}, {"metadata": {"a": 1}}),
    ],
    ids=["retired", "workflow", "type", "tags", "metadata"],
)
def test_filters_come_before_the_limit_and_before_a_words_rarity(
    team, api, monkeypatch, exact_limit, others, wanted, filters
):
    monkeypatch.setattr(pool, "EXACT_SEARCH_LIMIT", exact_limit)
    monkeypatch.setattr(word_index, "COMMON", 5)
    fill(team, ["Invoice INV-20391 is paid."] * 6, **others)
    fill(team, ["We refunded INV-20391.", "Invoice INV-20319 is paid."], **wanted)
    assert first(api, "Is invoice INV-20391 paid?", **filters) == ["We refunded INV-20391."]


def test_the_nearest_memory_keeps_its_words_when_too_many_share_them(team, api, monkeypatch):
    monkeypatch.setattr(search, "MAX_WORD_MATCHES", 1)
    owing = "INV-20391 is overdue."
    fill(team, [owing, *(f"INV-20391 was filed in drawer {letter}." for letter in "BCDEFG"), *["The cat sleeps."] * 20])
    assert first(api, "Is INV-20391 late?") == [owing]


@EXACT_LIMITS
@pytest.mark.parametrize(
    "hidden",
    [{"user_id": "bob"}, {"user_id": "alice", "scope": "private"}, {"user_id": "alice", "workflow": "legal"}],
    ids=["user", "agent", "workflow"],
)
def test_a_score_says_nothing_of_memories_that_the_caller_cannot_read(team, monkeypatch, exact_limit, hidden):
    monkeypatch.setattr(pool, "EXACT_SEARCH_LIMIT", exact_limit)
    alice = team.key(user_id="alice", workflow="support")
    fill(team, ["I take Zolpirex.", "I like tea."], user_id="alice")
    before = alice.hits("Zolpirex")
    fill(team, ["Zolpirex was prescribed."] * 3, **hidden)
    assert len(before) == 2
    assert alice.hits("Zolpirex") == before


@pytest.mark.parametrize("token", ["7" * 1900, "a1" * 950, "ж" * 1900], ids=["digits", "hex", "letters"])
def test_a_very_long_token_is_one_word(team, api, token):
    fill(team, [f"Key {token}", f"Key {token}{token[-1]}"])
    assert first(api, token) == [f"Key {token}"]


def test_a_query_may_have_no_words(team, api):
    fill(team, ["The cat sleeps."])
    assert first(api, "what is it?!") == ["The cat sleeps."]
