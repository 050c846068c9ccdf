import asyncio
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import chain, islice, takewhile
from operator import attrgetter
from typing import Any, Literal

from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    validate_op_namespace,
)

from tiebreak_client import Memory, Tiebreak
from tiebreak_client.langgraph import items
from tiebreak_client.langgraph.filters import namespace_matches, value_matches
from tiebreak_client.langgraph.items import Namespace
from tiebreak_client.langgraph.writing import Writer

MAX_RECALLED = 100


class TiebreakStore(BaseStore):
    """A `put` that is held raises `WriteHeld`, or with `on_held="interrupt"` pauses the graph for the reviewer."""

    def __init__(self, client: Tiebreak, *, on_held: Literal["raise", "interrupt"] = "raise") -> None:
        if not isinstance(client, Tiebreak):
            raise TypeError("TiebreakStore takes a Tiebreak, also for its async methods.")
        if client.user_id is not None:
            raise ValueError("A namespace is its own user_id, so give TiebreakStore a client without one.")
        if on_held not in ("raise", "interrupt"):
            raise ValueError('on_held is "raise" or "interrupt".')
        self._client = client
        self._writer = Writer(client, interrupts=on_held == "interrupt")

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """As in LangGraph's own stores, reads see the store as it was, and the last put to a key is the one made."""
        ops = list(ops)
        for op in ops:
            validate_op_namespace(op)
        puts = {(op.namespace, op.key): op for op in ops if isinstance(op, PutOp)}
        if any(put.ttl is not None for put in puts.values()):
            raise NotImplementedError("TiebreakStore has no TTL.")
        results = [None if isinstance(op, PutOp) else self._read(op) for op in ops]
        for put in puts.values():
            if put.value is None:
                self._writer.delete(
                    self._holders(items.user_of(put.namespace), items.fact_key_of(put.key), "held", "active")
                )
            else:
                self._writer.put(put)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, ops)

    def _read(self, op: GetOp | SearchOp | ListNamespacesOp) -> Result:
        if isinstance(op, GetOp):
            return self._get(op)
        return self._search(op) if isinstance(op, SearchOp) else self._list_namespaces(op)

    def _get(self, op: GetOp) -> Item | None:
        found = self._standing(items.user_of(op.namespace), items.fact_key_of(op.key))
        return found and Item(
            value=found.value,
            key=found.key,
            namespace=found.namespace,
            created_at=found.created_at,
            updated_at=found.updated_at,
        )

    def _search(self, op: SearchOp) -> list[SearchItem]:
        users, wanted = self._users_under(op.namespace_prefix), op.offset + op.limit
        listed: Iterable[Memory] = (memory for user in users for memory in self._listed(user, status="active"))
        if op.query and op.query.strip() and wanted:
            limit = MAX_RECALLED if op.filter else min(wanted, MAX_RECALLED)
            hits = [memory for user in users for memory in self._recalled(user, op.query, limit)]
            # Past what one recall can give, the rest follow without a score.
            listed = chain(sorted(hits, key=lambda hit: -(hit.score or 0)), listed)
        found = (item for item in self._items_among(listed) if value_matches(item.value, op.filter or {}))
        return list(islice(found, op.offset, wanted))

    def _list_namespaces(self, op: ListNamespacesOp) -> list[Namespace]:
        conditions = op.match_conditions or ()
        prefix = next((condition.path for condition in conditions if condition.match_type == "prefix"), ())
        users = self._own_users(items.user_of(tuple(takewhile("*".__ne__, prefix))))
        found = (n for n in map(items.namespace_of, users) if all(namespace_matches(n, each) for each in conditions))
        return sorted({namespace[: op.max_depth] for namespace in found})[op.offset : op.offset + op.limit]

    def _users_under(self, prefix: Namespace) -> list[str]:
        """The prefix's own comes first, whichever agents have written to it."""
        user = items.user_of(prefix)
        return [user, *self._own_users(f"{user}.")] if prefix else self._own_users("")

    def _own_users(self, prefix: str) -> list[str]:
        return list(self._client.each("/api/users", agent=self._client.agent, prefix=prefix, metadata_key=items.MARK))

    def _items_among(self, memories: Iterable[Memory]) -> Iterator[SearchItem]:
        seen = set()
        for memory in filter(_is_true_now, memories):
            place = memory.user_id or "", memory.fact_key or ""
            if place not in seen:
                seen.add(place)
                item = (memory.disputed and self._standing(*place)) or items.item_of(memory)
                item.score = memory.score
                yield item

    def _standing(self, user: str, fact_key: str) -> SearchItem | None:
        """Two agents hold one key until a reviewer decides between them. Meanwhile the last to say it stands."""
        holders = filter(_is_true_now, self._holders(user, fact_key, "active"))
        latest = max(holders, key=attrgetter("effective_at"), default=None)
        return items.item_of(latest) if latest else None

    def _holders(self, user: str, fact_key: str, *statuses: str) -> list[Memory]:
        return [
            memory for status in statuses if user for memory in self._listed(user, status=status, fact_key=fact_key)
        ]

    def _listed(self, user: str, **filters: Any) -> Iterator[Memory]:
        memories = self._client.memories(user_id=user, scope="team", **filters)
        return (memory for memory in memories if self._is_item_of(user, memory))

    def _recalled(self, user: str, query: str, limit: int) -> list[Memory]:
        hits = self._client.recall(
            query, user_id=user, scope="team", metadata={items.MARK: {"is_indexed": True}}, limit=limit
        )
        return [memory for memory in hits if self._is_item_of(user, memory)]

    def _is_item_of(self, user: str, memory: Memory) -> bool:
        """An agent also reads the memories that have no user."""
        is_in_reach = not self._client.workflow or memory.workflow == self._client.workflow
        return memory.user_id == user and is_in_reach and items.is_item(memory)


def _is_true_now(memory: Memory) -> bool:
    now = datetime.now(UTC)
    return (memory.valid_from or now) <= now and (memory.valid_to is None or now < memory.valid_to)
