"""Puts and deletes, and what becomes of a put that the policy blocks."""

from dataclasses import asdict, replace
from functools import partial
from operator import attrgetter
from typing import Any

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
        write = self._write_once(draft, run) if run else self._write(draft)
        # On a later pass the memory is as it stands now, and only its history tells what it was.
        statuses = self._statuses_of(write.memory) if run and (write.was_blocked or not write.is_active) else {}
        if write.was_blocked and statuses.get(write.decision_id) == "held":
            # Exactly once on every pass, since LangGraph hands a node's answers to its interrupts in order.
            interrupt(_question(op, write))
        if write.is_held:
            raise WriteHeld(write)
        was_overturned = write.was_blocked and write.memory.status == "removed"
        if not (write.is_active or ("active" in statuses.values() and not was_overturned)):
            raise WriteRefused(write)

    def delete(self, holders: list[Memory]) -> None:
        """Oldest first, so that a refusal never brings an earlier value back."""
        if holders and not self._has_passed_here_before(holders[0].user_id):
            for memory in sorted(holders, key=attrgetter("effective_at")):
                try:
                    self._client.forget(memory.id, user_id=memory.user_id)
                except ApiError as error:
                    if error.status != 409:  # Someone else has just retired it.
                        raise

    def _has_passed_here_before(self, user_id: str | None) -> bool:
        run = self._resumable_run()
        return run is not None and any(map(run.has_yet_to_write, self._client.memories(user_id=user_id, tag=run.tag)))

    def _resumable_run(self) -> Run | None:
        return current_run() if self._interrupts else None

    def _write(self, draft: Draft, **more: Any) -> Write:
        return self._client.remember(**asdict(draft), source="langgraph", **more)

    def _write_once(self, draft: Draft, run: Run) -> Write:
        """On a later pass, the server gives the first pass's answer."""
        name = run.name_for(draft)
        write = partial(self._write, idempotency_key=name, tags=[run.tag, name])
        try:
            return write(draft)
        except ApiError as error:
            if error.status != 422 or not (earlier := list(self._client.memories(user_id=draft.user_id, tag=name))):
                raise
            # The first pass made up another key. A merge inherits tags, so the oldest is the write itself.
            return write(replace(draft, fact_key=earlier[-1].fact_key or ""))

    def _statuses_of(self, memory: Memory) -> dict[str, str]:
        """The status that each decision gave it, by the decision's id."""
        history = self._client.request("GET", f"/api/memories/{memory.id}/history", params={"user_id": memory.user_id})
        changes = ((decision["id"], change) for decision in history["decisions"] for change in decision["changes"])
        return {decision_id: change["after"] for decision_id, change in changes if change["memory"] == memory.id}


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
