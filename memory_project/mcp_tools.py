"""Tiebreak's MCP tools for one agent. They are clients of the API, which alone decides what that agent may read."""

import json
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Annotated, Any
from uuid import UUID

from mcp.server.mcpserver.exceptions import ToolError
from pydantic import AfterValidator, Field

from memory_project import vocabulary
from memory_project.client import Client, ClientError
from tiebreak_client.calls import LONGEST_WAIT, acting_as

WHAT_NEXT = {
    "held": "Do not retry or reword it, and do not act on it yet. `write_status` with `wait` gives the decision.",
    "removed": "Do not retry or reword it. Go by the memories that it clashed with, or ask a person.",
    "superseded": "Go by the memory that stands.",
}
IF_REFUSED_IN_PART = "Only its `your_disputed_words` clashed, so you may remember its other facts on their own."
MEMORY_FIELDS = ("id", "content", "agent", "workflow", "type", "confidence", "stated_at", "status", "disputed", "score")
CONTEXT_FIELDS = ("user_id", "valid_from", "valid_to", "fact_key", "tags", "metadata")
CLASH_FIELDS = ("severity", "kind", "description", "status", "review_url")
MAX_NOTICES = 50

Json = dict[str, Any]


def _sendable(metadata: Json | None) -> Json | None:
    json.dumps(metadata, allow_nan=False)  # Python reads NaN and 1e999, which JSON cannot carry.
    return metadata


Content = Annotated[str, Field(description="One statement that makes sense on its own.")]
Scope = Annotated[vocabulary.Scope, Field(description="Only you can recall a private memory.")]
Supersedes = Annotated[UUID | None, Field(description="The id of a memory that this one is meant to replace.")]
UserId = Annotated[str | None, Field(description="The end user whom you are serving, if any.")]
Wait = Annotated[int, Field(ge=0, le=LONGEST_WAIT, description="If it is held, seconds to wait for the decision.")]
FactKey = Annotated[str | None, Field(description="Your name for the fact. It replaces the last memory with this key.")]
Metadata = Annotated[Json | None, AfterValidator(_sendable)]
OwnMetadata = Annotated[Metadata, Field(description="Your own data, up to 8 KB. It is kept, but never judged.")]
ValidFrom = Annotated[str | None, Field(description="An ISO 8601 time: from when it is true.")]
ValidTo = Annotated[str | None, Field(description="An ISO 8601 time: when it stops being true.")]


class Tools:
    """Who the agent is, and its role and workflow, are the operator's choice, so no tool takes them."""

    def __init__(self, connect: Callable[[], Client], agent: str, workflow: str | None, role: str | None) -> None:
        self._connect = connect
        self._agent = agent
        self._reader = {"agent": agent, "workflow": workflow}
        self._author = self._reader | {"role": role}

    def remember(
        self,
        content: Content,
        type: vocabulary.MemoryType = "fact",
        confidence: Annotated[float | None, Field(ge=0, le=1)] = None,
        provenance: vocabulary.Provenance | None = None,
        scope: Scope = "team",
        supersedes: Supersedes = None,
        user_id: UserId = None,
        fact_key: FactKey = None,
        tags: list[str] | None = None,
        metadata: OwnMetadata = None,
        valid_from: ValidFrom = None,
        valid_to: ValidTo = None,
    ) -> Json:
        """Store a memory. If it contradicts another it may be blocked: the result says with what, and what is next."""
        memory = {"content": content, "type": type, "confidence": confidence, "provenance": provenance, "tags": tags}
        context = {"fact_key": fact_key, "metadata": metadata, "valid_from": valid_from, "valid_to": valid_to}
        with self._client() as client:
            reply = client.write(memory | context | self._placing(scope, supersedes, user_id) | {"source": "mcp"})
        if vocabulary.is_blocked(reply):
            outcome = {"outcome": "blocked", "policy": reply["policy"]}
        else:
            outcome = {"outcome": "duplicate" if reply["duplicate"] else "stored"}
        if rule := vocabulary.rule_behind(reply):
            outcome["rule"] = rule
        superseded = [_brief(memory) for memory in reply.get("superseded", [])]
        return outcome | _state(reply["memory"], reply["conflicts"]) | {"superseded": superseded}

    def recall(
        self,
        query: str,
        limit: Annotated[int, Field(ge=1, le=100)] = 10,
        as_of: Annotated[str | None, Field(description="An ISO 8601 time: search what was active then.")] = None,
        valid_at: Annotated[str | None, Field(description="An ISO 8601 time: search what was true then.")] = None,
        user_id: UserId = None,
        type: vocabulary.MemoryType | None = None,
        tags: Annotated[list[str] | None, Field(description="Only memories with all of these.")] = None,
        metadata: Annotated[Metadata, Field(description="Only memories whose metadata contains this.")] = None,
        min_score: Annotated[float | None, Field(ge=0, le=1)] = None,
    ) -> Json:
        """Search what is true now by words and meaning, best first.

        Weigh each by its `source`, `provenance` and `stated_at`. A `disputed` one has an unresolved contradiction.
        """
        search = {"query": query, "limit": limit, "as_of": as_of, "valid_at": valid_at, "user_id": user_id}
        filters = {"type": type, "tags": tags, "metadata": metadata, "min_score": min_score}
        with self._client() as client:
            reply = client.post("/api/recall", self._reader | search | filters)
        return {"results": [_hit(hit) for hit in reply["results"]]}

    def check(
        self,
        content: Content,
        type: vocabulary.MemoryType = "fact",
        scope: Scope = "team",
        supersedes: Supersedes = None,
        user_id: UserId = None,
        fact_key: FactKey = None,
        metadata: OwnMetadata = None,
        valid_from: ValidFrom = None,
        valid_to: ValidTo = None,
    ) -> Json:
        """Find what a statement would conflict with, and the status that it would get. Stores nothing."""
        memory = {"content": content, "type": type}
        context = {"fact_key": fact_key, "metadata": metadata, "valid_from": valid_from, "valid_to": valid_to}
        with self._client() as client:
            reply = client.post("/api/check", memory | context | self._placing(scope, supersedes, user_id))
        caveat = vocabulary.CHECK_CAVEATS.get(reply["check"])
        clashes = [_clash(found, found["old"]) for found in reply["conflicts"]]
        return reply | {"conflicts": clashes} | ({"caveat": caveat} if caveat else {})

    def write_status(self, memory_id: UUID, user_id: UserId = None, wait: Wait = 0) -> Json:
        """How one of your writes stands now, such as a held one, and what was decided about its conflicts."""
        with self._client() as client:
            memory = client.memory(memory_id, user_id=user_id, wait=wait).raw
            # Its conflicts and successors have its user, which may be nobody even though the call names one.
            user = memory["user_id"]
            state = _state(memory, list(client.each("/api/conflicts", memory=memory["id"], user_id=user)))
            if memory["superseded_by"]:
                chain = client.get(f"/api/memories/{memory_id}/history", params={"user_id": user})["chain"]
                state["replacement"] = _brief(next((each for each in chain if each["status"] == "active"), None))
        return state

    def notices(self, user_id: UserId = None) -> Json:
        """Corrections to memories that you read or wrote: `replacement` is what stands now, if anything does.

        Act on each, then pass its id to `acknowledge_notices`.
        """
        with self._client() as client:
            page = client.get("/api/notices", params={"agent": self._agent, "user_id": user_id, "limit": MAX_NOTICES})
        return {"results": [_notice(each) for each in page["results"]], "more": bool(page["next"])}

    def acknowledge_notices(
        self, notice_ids: Annotated[list[UUID], Field(max_length=MAX_NOTICES)], user_id: UserId = None
    ) -> Json:
        """Mark notices as dealt with, so that `notices` stops returning them."""
        ids = [str(each) for each in notice_ids]
        with self._client() as client:
            return client.post("/api/notices/acknowledge", {"ids": ids, "user_id": user_id})

    def _placing(self, scope: str, supersedes: UUID | None, user_id: str | None) -> Json:
        target = str(supersedes) if supersedes else None
        return self._author | {"scope": scope, "supersedes": target, "user_id": user_id}

    @contextmanager
    def _client(self) -> Iterator[Client]:
        # Connecting for each call lets the server start before Tiebreak does, and outlive its restarts.
        try:
            with closing(self._connect()) as client:
                client.http.headers.update(acting_as(self._agent))  # The key may be an admin's.
                yield client
        except ClientError as error:
            raise ToolError(str(error)) from error


def _state(memory: Json, conflicts: list[Json]) -> Json:
    clashes = [_clash(conflict, vocabulary.other_side(conflict, memory)) for conflict in conflicts]
    message = [vocabulary.standing_of(memory), WHAT_NEXT.get(memory["status"], "")]
    if memory["status"] == "removed" and clashes and all("your_disputed_words" in clash for clash in clashes):
        message.append(IF_REFUSED_IN_PART)
    return {"message": " ".join(filter(None, message)), "memory": _brief(memory), "conflicts": clashes}


def _clash(conflict: Json, other: Json) -> Json:
    clash = {"with": _brief(other)} | {name: conflict[name] for name in CLASH_FIELDS if name in conflict}
    theirs, yours = ("old_span", "new_span") if other["id"] == conflict["old"]["id"] else ("new_span", "old_span")
    extent = {"partial": "partial", "its_disputed_words": theirs, "your_disputed_words": yours}
    clash |= {name: conflict[key] for name, key in extent.items() if conflict.get(key)}
    if resolution := conflict.get("resolution"):
        clash["resolution"] = resolution["action"]
    return clash


def _notice(notice: Json) -> Json:
    memories = {name: _brief(notice[name]) for name in ("memory", "replacement")}
    return {"id": notice["id"], "reason": notice["reason"], **memories}


def _hit(memory: Json) -> Json:
    repeated = {"effective_at": memory["effective_at"]} if memory["effective_at"] != memory["stated_at"] else {}
    return (_brief(memory) or {}) | {"source": memory["source"], "provenance": memory["provenance"]} | repeated


def _brief(memory: Json | None) -> Json | None:
    """Only the fields that an agent needs, since every one costs it tokens."""
    if not memory:
        return None
    context = {name: memory[name] for name in CONTEXT_FIELDS if memory.get(name)}
    return {name: memory[name] for name in MEMORY_FIELDS if name in memory} | context
