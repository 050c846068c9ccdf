import json

import pytest

from common.errors import Invalid
from tests.transfer.conftest import SAMPLES, counts, json_lines, read, rows, run_import, texts, warnings

ENTITY = {"type": "entity", "name": "Odile", "entityType": "person", "observations": ["Lives in Nantes", "Sings"]}
RELATION = {"type": "relation", "from": "Odile", "to": "Larkspur", "relationType": "works_at"}


def mem0(number, user="ann", **fields):
    return {"id": f"m{number}", "memory": f"Fact {number}", "user_id": user, **fields}


def stored(api, *fields):
    return {memory["content"]: tuple(memory[field] for field in fields) for memory in api.list("memories")}


@pytest.mark.parametrize(
    "text",
    [
        json_lines(ENTITY, RELATION),
        json.dumps([ENTITY, RELATION]),
        json.dumps({"entities": [ENTITY], "relations": [RELATION]}),
        json.dumps(ENTITY, indent=1) + json.dumps(RELATION, indent=1),
    ],
    ids=["lines", "list", "graph", "indented"],
)
def test_each_observation_and_relation_names_its_entity(text):
    assert texts(text, "memory.json") == ["Odile: Lives in Nantes", "Odile: Sings", "Odile works at Larkspur"]


def test_foreign_values_are_kept_as_metadata_and_no_unknown_scope_is_shared(api):
    invoices = {"text": "Invoices are sent as PDF.", "scope": "global", "memory_type": "note", "timestamp": 1772e9}
    job = run_import(api, json.dumps([invoices, {"text": "My PIN is odd.", "scope": "personal"}]))

    assert stored(api, "scope", "type", "metadata") == {
        "Invoices are sent as PDF.": ("team", "fact", {"scope": "global", "memory_type": "note"}),
        "My PIN is odd.": ("private", "fact", {"scope": "personal"}),
    }
    assert "the whole team can read: 1." in warnings(job)
    assert "private to their agent: 1." in warnings(job)


def test_claudes_memories_keep_their_account_and_project(api):
    account = {
        "conversations_memory": "The user is learning Welsh.\n\n**Top of mind**\n\nA move to Bangor.",
        "project_memories": {"p1": "The thesis is due in May."},
        "account_uuid": "u2",
    }
    assert counts(run_import(api, json.dumps([account]), user_ids=True)) == {"imported": 3}
    assert stored(api, "user_id", "workflow") == {
        "The user is learning Welsh.": ("u2", None),
        "Top of mind: A move to Bangor.": ("u2", None),
        "The thesis is due in May.": ("u2", "p1"),
    }


@pytest.mark.parametrize(
    ("form", "filename"), [("{}\n{}", ""), ("```\n{}\n\n{}\n```", "a.txt"), ("{}\n{}", "a.md"), ("- {}\n- {}", "")]
)
def test_a_dated_line_keeps_its_date(form, filename):
    found = rows(form.format("[2025-04-12] - Lives in Graz.", "[unknown] - Likes plain, short text"), filename)
    assert [(row.cells["content"], row.cells.get("date")) for row in found] == [
        ("Lives in Graz.", "2025-04-12"),
        ("Likes plain, short text", None),
    ]


def test_plain_text_has_a_memory_on_each_line():
    text = "Likes tea, not coffee\nowns a cat\nNever:\nPush to main\n\nThe office closes early on the last Friday of\n"
    assert [(row.line, row.cells["content"]) for row in rows(f"{text}each month.")] == [
        (1, "Likes tea, not coffee"),
        (2, "owns a cat"),
        (4, "Never: Push to main"),
        (6, "The office closes early on the last Friday of each month."),
    ]


def test_lettas_blocks_belong_to_their_agents():
    blocks = [{"id": "block-0", "label": "human", "value": "Name: Imre. Works nights."}]
    agents = [{"name": "helper", "block_ids": ["block-0"]}]
    (row,) = rows(json.dumps({"agents": agents, "blocks": blocks}))
    assert (row.cells["content"], row.cells["agent"]) == ("human: Name: Imre. Works nights.", "helper")

    (row,) = rows(json.dumps({"agents": [*agents, {"name": "other"}], "blocks": blocks}, indent=1))
    assert (row.cells["scope"], row.line) == ("private", 14)
    assert texts(json.dumps({"name": "helper", "core_memory": blocks})) == ["human: Name: Imre. Works nights."]


def test_a_mem0_memory_keeps_its_ids_its_last_edit_and_its_last_day(api):
    times = {
        "created_at": "2025-01-01T00:00:00Z",
        "updated_at": "2025-02-01T00:00:00Z",
        "expiration_date": "2999-03-31",
    }
    payload = {"id": "m2", "payload": {"data": "Fact 2", "user_id": "bo", "hash": "h", "channel": "mail", **times}}
    job = run_import(api, json.dumps([mem0(1, run_id="r", metadata={"channel": "chat"}, **times), payload]))

    assert job["ignored_columns"] == ["created_at"]
    when = ("2025-02-01T00:00:00Z", "2999-04-01T00:00:00Z")
    assert stored(api, "stated_at", "expires_at", "workflow", "metadata") == {
        "Fact 1": (*when, "ann", {"channel": "chat", "mem0": {"id": "m1", "run_id": "r"}}),
        "Fact 2": (*when, "bo", {"channel": "mail", "mem0": {"id": "m2", "hash": "h"}}),
    }


def test_a_list_of_replies_is_read_and_each_row_knows_its_line():
    replies = [{"results": [mem0(1)]}, {"results": [mem0(2, "bo")], "relations": [{"source": "bo"}]}]
    found, remarks = read(json.dumps(replies, indent=1))
    assert ([(row.line, row.ref) for row in found], remarks) == ([(4, "m1"), (13, "m2")], {"json_value": 1})
    assert texts(json_lines(*replies), "all.jsonl") == ["Fact 1", "Fact 2"]


FIRST = {"count": 2, "next": "page=2", "previous": None, "results": [mem0(1)]}
LAST = {"count": 2, "next": None, "previous": "page=1", "results": [mem0(2)]}
TWENTY = [mem0(number) for number in range(20)]


@pytest.mark.parametrize(
    ("document", "remark"),
    [
        (FIRST, "one_page"),
        (LAST, "one_page"),
        ([FIRST, FIRST, LAST], "one_page"),
        ({"results": [mem0(1)], "total": 9}, "one_page"),
        ({"data": [mem0(1)], "meta": {"has_more": True}}, "one_page"),
        ({"results": TWENTY}, "maybe_one_page"),
        ([{"results": TWENTY}, {"results": [mem0(21, "bo")]}], "maybe_one_page"),
        ([FIRST, LAST], None),
        ({"count": 20, "results": TWENTY}, None),
    ],
)
def test_a_part_of_a_list_is_known_for_one(document, remark):
    remarks, replies = {remark: 1} if remark else {}, document if isinstance(document, list) else [document]
    assert read(json.dumps(document))[1] == remarks
    assert read(json_lines(*replies), "a.jsonl")[1] == remarks
    assert read(json.dumps(replies))[1] == remarks


def test_user_ids_keep_each_users_memories_from_the_others(api):
    job = run_import(api, (SAMPLES / "mem0.json").read_text() + '{"memory": "Opens at 8"}', user_ids=True)
    assert [api.recall(user_id=user) for user in ("zoë", "eve")] == [["Likes green tea", "Opens at 8"], ["Opens at 8"]]
    assert "recalled for every user: 1." in warnings(job)


@pytest.mark.parametrize("user", [{"user_id": "ann"}, {"meta": {"user_id": "ann"}}])
def test_the_user_of_a_list_is_the_user_of_its_rows(user):
    reply = user | {"memories": ["Likes tea"]}
    for document in (reply, [reply]):
        assert [row.cells for row in rows(json.dumps(document))] == [{"content": "Likes tea", "user_id": "ann"}]
    with pytest.raises(Invalid, match="the user comes after their memories"):
        rows(json.dumps(reply, sort_keys=True))
