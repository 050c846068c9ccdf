"""Puts and deletes, and what becomes of a put that the policy blocks."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from functools import partial

from langgraph.store.base import PutOp
from langgraph.types import interrupt

from tiebreak_client import ApiError, Memory, Tiebreak, Write
from tiebreak_client.langgraph.errors import WriteHeld, WriteRefused, rivals_of
from tiebreak_client.langgraph.items import Draft, draft_of
from tiebreak_client.langgraph.runs import Run, current_run


class Writer:
    def __init__(self, client: Tiebreak, *, interrupts: bool) -> None:
        self._client, self._interrupts = client, interrupts

    def put(self, op: PutOp) -> None:
        draft, run = draft_of(op), self._resumable_run()
        write = self._write_once(draft, run.name_for(draft)) if run else self._write(draft)
        if not write.was_blocked:
            return
        statuses = self._statuses_of(write.memory) if run else []
        if statuses[:1] == ["held"]:
            # Exactly once on every pass, since LangGraph hands a node's answers to its interrupts in order.
            interrupt(_question(op, write))
        if write.is_held:
            raise WriteHeld(write)
        was_replaced_later = write.memory.status == "superseded" and "active" in statuses
        if not (write.is_active or was_replaced_later):
            raise WriteRefused(write)

    def delete(self, holders: Iterable[Memory]) -> None:
        run = self._resumable_run()
        for memory in holders:
            if run and run.has_yet_to_write(memory):
                continue
            try:
                self._client.forget(memory.id, user_id=memory.user_id)
            except ApiError as error:
                if error.status != 409:  # Someone else has just retired it.
                    raise

    def _resumable_run(self) -> Run | None:
        return current_run() if self._interrupts else None

    def _write(self, draft: Draft, name: str | None = None) -> Write:
        send = partial(self._client.remember, **asdict(draft), source="langgraph", tags=[name] if name else None)
        write = send(idempotency_key=name)
        if write.is_duplicate and write.memory.metadata != draft.metadata:
            # The agent had said the same outside the store. That memory has the key now, so this replaces it.
            return send(idempotency_key=name and f"{name}:again")
        return write

    def _write_once(self, draft: Draft, name: str) -> Write:
        """On a later pass, the server gives the first pass's answer, with the memory as it stands now."""
        try:
            return self._write(draft, name)
        except ApiError as error:
            if error.status != 422 or not (earlier := list(self._client.memories(user_id=draft.user_id, tag=name))):
                raise
            # The first pass made up another key. A merge inherits tags, so the oldest is the write itself.
            return self._write(replace(draft, fact_key=earlier[-1].fact_key or ""), name)

    def _statuses_of(self, memory: Memory) -> list[str]:
        """Each that it has had, oldest first."""
        history = self._client.request("GET", f"/api/memories/{memory.id}/history", params={"user_id": memory.user_id})
        changes = (change for decision in history["decisions"] for change in decision["changes"])
        return [change["after"] for change in changes if change["memory"] == memory.id]


def _question(op: PutOp, write: Write) -> dict[str, object]:
    return {
        "reason": "held_write",
        "memory_id": write.memory.id,
        "user_id": write.memory.user_id,
        "namespace": list(op.namespace),
        "key": op.key,
        "content": write.memory.content,
        "clashes_with": rivals_of(write),
        "review_url": next((each.review_url for each in write.conflicts if each.severity == "high"), None),
    }
