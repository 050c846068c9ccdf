"""The comparisons notice a break, and let an addition through."""

import pytest

from tests.upgrade import differences
from tests.upgrade.release import Release
from tests.upgrade.schemas import broken
from tests.upgrade.values import lost, lost_from_reply

TEXT = {"type": "string"}
A, B = {"id": "a", "score": 0.9}, {"id": "b", "score": 0.1}


@pytest.mark.parametrize(
    ("old", "new", "breaks_input", "breaks_output"),
    [
        ({"properties": {"a": TEXT}}, {"properties": {"a": TEXT, "b": TEXT}}, False, False),
        ({"properties": {"a": TEXT}}, {"properties": {"b": TEXT}}, True, True),
        ({"properties": {"a": TEXT}}, {"properties": {"a": TEXT}, "required": ["a"]}, True, False),
        ({"properties": {"a": TEXT}, "required": ["a"]}, {"properties": {"a": TEXT}}, False, True),
        ({"items": TEXT}, {"items": {"type": "integer"}}, True, True),
        ({"enum": ["a"]}, {"enum": ["a", "b"]}, False, False),
        ({"enum": ["a", "b"]}, {"enum": ["a"]}, True, True),
        (TEXT, TEXT | {"enum": ["a"]}, True, False),
        (TEXT, TEXT | {"maxLength": 5}, True, False),
        ({"maximum": 9}, {"maximum": 8}, True, False),
        ({"minimum": 1, "maximum": 9}, {"minimum": 0}, False, False),
        ({"default": 10}, {"default": 5}, True, True),
        (TEXT, TEXT | {"nullable": True}, False, True),
        ({"anyOf": [TEXT, {"type": "null"}]}, TEXT, True, False),
        (TEXT, {"$ref": "#/$defs/Text", "$defs": {"Text": TEXT}}, False, False),
        ({"oneOf": [TEXT, {"type": "integer"}]}, TEXT, True, True),
    ],
)
def test_schemas(old, new, breaks_input, breaks_output):
    assert any(broken({"it": old}, {"it": new}, is_input=True)) == breaks_input
    assert any(broken({"it": old}, {"it": new}, is_input=False)) == breaks_output


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ({"a": [{"b": 1}]}, {"a": [{"b": 1, "c": 2}], "d": 3}, []),
        ({"a": None}, {}, ["/a: is gone"]),
        ({"a": 1}, {"a": True}, ["/a: was 1, is True"]),
        ([A, B], [B], ["/a: is gone"]),
        ([A], [B, A], ["/b: is new"]),
        ([A, B], [B, A], [": has another order"]),
    ],
)
def test_values(old, new, expected):
    assert list(lost(old, new, "")) == expected


@pytest.mark.parametrize(
    ("old", "new", "differs"),
    [
        ({"json": [A, B]}, {"json": [B | {"score": 7}, A]}, False),
        ({"json": [A, B]}, {"json": [A]}, True),
        ({"json": [A]}, {"json": [A | {"score": None}]}, True),
        ({"text": "one\ntwo"}, {"text": "one\nmore\ntwo"}, False),
        ({"text": "one\ntwo"}, {"text": "one"}, True),
    ],
)
def test_recall_and_documents(old, new, differs):
    assert any(lost_from_reply({"name": "it", "ranked": True, "reply": old}, new)) == differs


def test_a_listed_difference_excuses_itself_alone_and_must_be_real(monkeypatch):
    monkeypatch.setitem(differences.DELIBERATE, "example", {"rows": {"*/tags: *": "A reason."}})
    differences.assert_none(["a/tags: is gone"], Release("example"), "rows")
    with pytest.raises(AssertionError, match="a/type"):
        differences.assert_none(["a/tags: is gone", "a/type: is gone"], Release("example"), "rows")
    with pytest.raises(AssertionError, match="does not differ"):
        differences.assert_none([], Release("example"), "rows")
