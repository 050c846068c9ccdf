import asyncio
from collections.abc import AsyncIterator
from itertools import count
from typing import Any, Self, Unpack

import httpx2

from tiebreak_client.base import BaseClient
from tiebreak_client.calls import Answer, Call
from tiebreak_client.errors import ClientError
from tiebreak_client.fields import Id, ListFilters, RecallFields, WriteFields
from tiebreak_client.replies import Check, Json, Memory, Notice, WriteReply


class AsyncWrite(WriteReply):
    def __init__(self, raw: Json, client: "AsyncTiebreak", agent: str | None) -> None:
        super().__init__(raw)
        self._client, self._agent = client, agent

    async def wait(self, seconds: float = 30) -> Memory:
        if self.is_held:
            self.memory = await self._client.memory(
                self.memory.id, agent=self._agent, user_id=self.memory.user_id, wait=seconds
            )
        return self.memory


class AsyncTiebreak(BaseClient):
    """As `Tiebreak`, whose methods say what each does."""

    async def remember(
        self, content: str, *, idempotency_key: str | None = None, **fields: Unpack[WriteFields]
    ) -> AsyncWrite:
        return AsyncWrite(
            (await self._send(self._remembering(content, idempotency_key, fields))).body, self, fields.get("agent")
        )

    async def check(self, content: str, **fields: Unpack[WriteFields]) -> Check:
        return Check.read((await self._send(self._checking(content, fields))).body)

    async def recall(self, query: str, **fields: Unpack[RecallFields]) -> list[Memory]:
        return [Memory.read(hit) for hit in (await self._send(self._recalling(query, fields))).body["results"]]

    async def memory(
        self, memory_id: Id, *, agent: str | None = None, user_id: str | None = None, wait: float = 0
    ) -> Memory:
        waiting = self._waiting(memory_id, agent, user_id, wait)
        while (pause := waiting.pause_after(answer := await self._send(waiting.next_call()))) is not None:
            await asyncio.sleep(pause)
        return Memory.read(answer.body)

    def memories(self, **filters: Unpack[ListFilters]) -> AsyncIterator[Memory]:
        return (Memory.read(row) async for row in self._rows(self._listing(filters)))

    async def forget(self, memory_id: Id, *, agent: str | None = None, user_id: str | None = None) -> Memory:
        return Memory.read((await self._send(self._forgetting(memory_id, agent, user_id))).body)

    def notices(self, *, agent: str | None = None, user_id: str | None = None) -> AsyncIterator[Notice]:
        return (Notice.read(row) async for row in self._rows(self._listing_notices(agent, user_id)))

    async def acknowledge(self, *notice_ids: Id, agent: str | None = None, user_id: str | None = None) -> int:
        return int((await self._send(self._acknowledging(notice_ids, agent, user_id))).body["acknowledged"])

    async def request(self, method: str, path: str, **options: Any) -> Any:
        return (await self._send(Call(method.upper(), path, options))).body

    def each(self, path: str, **params: Any) -> AsyncIterator[Any]:
        return self._rows(Call("GET", path, {"params": params}))

    async def close(self) -> None:
        await self.http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    def _open(self, options: dict[str, Any]) -> None:
        self.http = httpx2.AsyncClient(**options)

    async def _rows(self, call: Call | None) -> AsyncIterator[Any]:
        while call:
            page = (await self._send(call)).body
            for row in page["results"]:
                yield row
            call = call.for_page_after(page)

    async def _send(self, call: Call) -> Answer:
        attempts = count()
        while True:
            try:
                with self._sending(call) as request:
                    return self._answer_in(call, await self.http.request(**request))
            except ClientError as error:
                await asyncio.sleep(self._pause_after(call, error, next(attempts)))
