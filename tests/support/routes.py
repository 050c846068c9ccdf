"""Every route of the product, and an organisation that has one of everything for them to point at."""

import re

from django.urls import get_resolver

from conflicts import tasks
from tests.support.receiver import deliver_due
from tests.support.team import expect
from transfer.tasks import run_due_imports
from webhooks.models import Event

MARKUP = "<script>alert(1)</script><img src=x onerror=alert(1)>"
# Which kind of thing the id after each path segment names.
KINDS = {"memory": "memories", "transfer": "imports", "switch": "members", "triage-rules": "rules"}
# The end user and the workflow that `furnish_behind_walls` fills, and the word in all their texts.
HIDDEN_USER, HIDDEN_WORKFLOW, HIDDEN_WORD = "hidden-customer", "returns", "Walledish"


def all_routes(patterns=None, prefix="/"):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(pattern.pattern)
        yield from all_routes(pattern.url_patterns, route) if hasattr(pattern, "url_patterns") else [route]


def is_api(route):
    return route.startswith(("/api/", "/v1/", "/mcp"))


def address_of(route, ids):
    return re.sub(r"([\w-]+)/<[\w:]+>", lambda found: f"{found[1]}/{ids[KINDS.get(found[1], found[1])]}", route)


def names_a_user(route):
    """These take their subject as `user_id`, and not in the path."""
    return route in ("/api/memories/erase", "/api/export/user") or route.startswith("/users/")


def with_session(key, agent):
    """Memanto's routes want a session as well as a key."""
    expect(key.post("/api/v2/agents", {"agent_id": agent}), 201)
    token = expect(key.post(f"/api/v2/agents/{agent}/activate"), 200)["session_token"]
    key.credentials(HTTP_AUTHORIZATION=f"Bearer {key.secret}", HTTP_X_SESSION_TOKEN=token)
    return key


def furnish(team, receiver, word="Acmeish"):
    """Gives the team one more of everything, each mentioning `word`. Returns an id of each kind."""
    api = team.api

    def create(path, **body):
        return expect(api.post(f"/api/{path}", body), 200, 201, 202)

    webhook = create("webhooks", url=f"{receiver.url}/{word}", events=Event.values)
    api.write(f"{word} diary is Private", "diarist", scope="private")
    api.flag(f"{word} tea is maybe green", f"{word} tea is black", f"{word} {MARKUP} שלום עולם", workflow=word)
    policy = api.set_policy("timestamp_wins", workflow=word)
    api.write(f"{word} room is 2", workflow=word)
    api.recall(word)
    superseding = api.write(f"{word} room is 6", workflow=word)
    api.resolve(api.clash(f"{word} colour", "red", "blue")[2], "keep_new", note=f"{word} {MARKUP}")
    old, _, conflict = api.clash(f"{word} deadline")
    api.write(f"{word} deadline is Sunday {MARKUP}", status=409)
    api.recall(word)
    upload = f'{{"content": "{word} was imported"}}\n{{"content": ""}}\n'
    api.flag(f"{word} van is red", f"{word} van is blue")
    bulk = create("conflicts/bulk", ids=[api.open_conflicts()[-1]["id"]], action="keep_new")
    api.flag(f"{word} gate is 1", f"{word} gate is 2", f"{word} gate is 3")
    rule = api.add_rule("keep_new", name=f"{word} {MARKUP}", agent=word, spot_check_share=1)
    api.flag(f"{word} shelf is top", f"{word} shelf is low", agent=word)
    imported = expect(api.generic("POST", f"/api/imports?filename={word}.jsonl", upload), 202)
    scan, summary = create("scans", all=True), create("summaries")
    for _ in range(4):
        for task in (run_due_imports, tasks.run_due_checks, tasks.run_due_scans, tasks.write_due_summaries):
            task()
    deliver_due()
    create("invitations", email=f"{word}@invited.example", role="viewer")
    return {
        "memories": old["memory"]["id"],
        "conflicts": conflict["id"],
        "decisions": superseding["decision_id"],
        "bulk": bulk["decision_id"],
        "policies": policy["id"],
        "rules": rule["id"],
        "keys": create("keys", name=word, role="agent")["id"],
        "members": str(team.member("reviewer", word.lower()).pk),
        "invitations": api.list("invitations")[0]["id"],
        "webhooks": webhook["id"],
        "deliveries": api.list(f"webhooks/{webhook['id']}/deliveries")[0]["id"],
        "scans": scan["id"],
        "summaries": summary["id"],
        "imports": imported["id"],
        "notices": api.list("notices", agent="reader")[0]["id"],
        "workflows": word,
        "agents": "diarist",
        **dict.fromkeys(["sign-in", "set-up", "join"], "no-such-token"),
    }


def furnish_behind_walls(team, agent, word="Acmeish"):
    """Gives one end user, in one workflow, one of all that an agent can reach. Returns an id of each such kind."""
    api, secret = team.api, f"{word} {HIDDEN_WORD}"
    context = {"agent": agent, "user_id": HIDDEN_USER, "workflow": HIDDEN_WORKFLOW}
    extras = context | {"tags": [secret], "metadata": {"about": secret}, "source": secret}

    old, _ = api.flag(f"locker is {secret} 1", f"locker is {secret} 2", scope="private", **extras)
    api.set_policy("human_in_loop")
    api.write(f"parcel is {secret} late", **extras)
    held = api.write(f"parcel is {secret} early", status=409, **extras | {"agent": "courier"})
    resolved = api.resolve(held["conflicts"][0], "keep_new", note=secret)
    summary = expect(api.post("/api/summaries", context), 202)
    tasks.run_due_scans()
    tasks.write_due_summaries()
    return {
        "memories": old["memory"]["id"],
        "conflicts": api.open_conflicts(user_id=HIDDEN_USER)[0]["id"],
        "decisions": resolved["decision_id"],
        "scans": summary["scan"]["id"],
        "summaries": summary["id"],
        "notices": api.list("notices", agent=agent, user_id=HIDDEN_USER)[0]["id"],
    }
