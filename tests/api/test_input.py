"""Bad input gets a plain error that names the cause."""

import json

import pytest

from tests.support.team import expect


def post_raw(api, body, path="/api/memories", content_type="application/json"):
    return api.generic("POST", path, body, content_type=content_type)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("content", ""),
        ("content", " \n "),
        ("content", None),
        ("content", 7),
        ("content", ["a"]),
        ("content", "a\0b"),
        ("content", "\ud800"),
        ("content", "x" * 10_001),
        ("agent", ""),
        ("agent", "a" * 201),
        ("scope", "\ud800"),
        ("role", {"a": 1}),
        ("confidence", 1.5),
        ("confidence", "NaN"),
        ("confidence", True),
        ("confidence", 10**400),
        ("tags", "one"),
        ("stated_at", "2026-02-30T00:00:00Z"),
        ("stated_at", "2999-01-01T00:00:00Z"),
        ("stated_at", "0001-01-01T00:00:00+14:00"),
        ("expires_at", 12),
        ("supersedes", "nope"),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_a_bad_field_is_named(api, field, value):
    error = expect(post_raw(api, json.dumps({"content": "fine", "agent": "bot", field: value})), 400)
    assert list(error["fields"]) == [field]
    assert error["error"].startswith(f"{field}: ")
    assert api.list("memories") == []


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ('{"content": ', 400, "not valid JSON"),
        (b"\xff\xfe\xfd", 400, "not valid JSON"),
        ('{"confidence": NaN}', 400, "NaN"),
        ("[]", 400, "JSON object"),
        ('{"a":' * 33 + "1" + "}" * 33, 400, "32 levels"),
        ("[" * 100_000, 400, "32 levels"),
        ('{"content": "' + "x" * 8 * 1024 * 1024 + '"}', 413, "8 MB"),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_a_bad_body_is_explained(api, body, status, cause):
    assert cause in expect(post_raw(api, body), status)["error"]


def test_a_key_that_would_be_misread_is_refused(api):
    assert "Did you mean scope?" in api.write("sky is blue", Scope="private", status=400)["error"]
    assert "workflowId" in expect(api.put("/api/policies", {"policy": "ignore", "workflowId": "a"}), 400)["fields"]
    assert "preview" in expect(api.post("/api/rollbacks", {"agent": "bot", "dry_run": True}), 400)["error"]


def test_the_limits_themselves_are_allowed(api):
    nested = json.loads('{"a":' * 31 + "1" + "}" * 31)
    assert len(api.write("x" * 10_000, ignored=nested)["memory"]["content"]) == 10_000


def test_text_is_kept_exactly(api):
    text = " <script>'; DROP TABLE x; --\r\n\u202eשלום 😀 %s {{x}} "
    assert api.memory(api.write(text))["content"] == text


def test_curl_without_a_content_type_works(api):
    expect(post_raw(api, '{"content": "a", "agent": "b"}', content_type="application/x-www-form-urlencoded"), 201)


@pytest.mark.parametrize(
    "query",
    [
        "memories?status=gone",
        "memories?agent=%00",
        "memories?as_of=soon",
        "memories?cursor=a",
        "memories?cursor=cD1ub3BzZQ==",
        "conflicts?cursor=cD1ub3BzZQ==",
        "conflicts?date=2026-13-45",
        "decisions?memory=7",
    ],
)
def test_a_bad_query_is_a_400(api, query):
    assert expect(api.get(f"/api/{query}"), 400)["error"]


@pytest.mark.parametrize("path", ["/api/memories/nope", "/api/memories/", "/api/nothing"])
def test_an_unknown_address_is_a_json_404(api, path):
    assert expect(api.get(path), 404)["error"]


def test_a_batch_answers_for_each_item_in_order(api):
    api.set_policy("human_in_loop")
    items = [{"content": text, "agent": "bot"} for text in ("a is 1", "", "a is 2", "a is 1")]
    results = expect(api.post("/api/memories/batch", {"memories": [*items, 7]}), 200)["results"]
    assert [result["status"] for result in results] == [201, 400, 409, 200, 400]
    assert "content" in results[1]["fields"]


def test_a_batch_over_the_limit_stores_nothing(api):
    items = [{"content": f"note {number}", "agent": "bot"} for number in range(101)]
    assert "100" in expect(api.post("/api/memories/batch", {"memories": items}), 400)["error"]
    assert api.list("memories") == []


def test_cursors_walk_a_list_once(api):
    written = [api.write(f"note {number}")["memory"]["id"] for number in range(5)]
    seen, url = [], "/api/memories?limit=2"
    while url:
        page = expect(api.get(url), 200)
        seen += [memory["id"] for memory in page["results"]]
        url = page["next"]
    assert seen == written[::-1]


def test_a_key_over_its_rate_is_told_when_to_retry(api, team, settings):
    settings.REQUESTS_PER_MINUTE = 2
    # Five, so that three fall in one minute even if the minute turns.
    refused = [reply for reply in (api.get("/api/memories") for _ in range(5)) if reply.status_code == 429]
    assert 0 < int(refused[0].headers["Retry-After"]) <= 60
    assert "error" in refused[0].json()
    assert team.key("admin").list("memories") == []


@pytest.mark.parametrize("path", ["/api/recall", "/mcp"])
def test_a_program_is_told_of_an_unknown_host_name_in_json(api, path):
    response = api.post(path, {}, headers={"Host": "unlisted.test"})

    assert (response.status_code, response["Content-Type"]) == (400, "application/json")
    assert "TIEBREAK_ALLOWED_HOSTS" in response.json()["error"]
