import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any, Self, Unpack

import httpx2

from tiebreak_client.base import BaseClient
from tiebreak_client.calls import Answer, Call
from tiebreak_client.errors import ClientError
from tiebreak_client.fields import Id, ListFilters, RecallFields, WriteFields
from tiebreak_client.replies import Check, Json, Memory, Notice, WriteReply


class Write(WriteReply):
    def __init__(self, raw: Json, client: "Tiebreak", agent: str | None) -> None:
        super().__init__(raw)
        self._client, self._agent = client, agent

    def wait(self, seconds: float = 30) -> Memory:
        """If the write is held, wait for the decision. The memory is still `held` if the time runs out."""
        if self.is_held:
            self.memory = self._client.memory(
                self.memory.id, agent=self._agent, user_id=self.memory.user_id, wait=seconds
            )
        return self.memory


class Tiebreak(BaseClient):
    """A client of one server, which threads may share. By default it reads TIEBREAK_URL and TIEBREAK_API_KEY."""

    def remember(self, content: str, *, idempotency_key: str | None = None, **fields: Unpack[WriteFields]) -> Write:
        """Write a memory. The policy may hold or refuse it, so look at the result."""
        return Write(self._send(self._remembering(content, idempotency_key, fields)).body, self, fields.get("agent"))

    def check(self, content: str, **fields: Unpack[WriteFields]) -> Check:
        """Find what a write would come to, and what it would conflict with. Stores nothing."""
        return Check.read(self._send(self._checking(content, fields)).body)

    def recall(self, query: str, **fields: Unpack[RecallFields]) -> list[Memory]:
        """Search what is true now by words and meaning, best first."""
        return [Memory.read(hit) for hit in self._send(self._recalling(query, fields)).body["results"]]

    def memory(self, memory_id: Id, *, agent: str | None = None, user_id: str | None = None, wait: float = 0) -> Memory:
        """How a memory stands. While it is held, this waits up to `wait` seconds for the decision."""
        waiting = self._waiting(memory_id, agent, user_id, wait)
        while (pause := waiting.pause_after(answer := self._send(waiting.next_call()))) is not None:
            time.sleep(pause)
        return Memory.read(answer.body)

    def memories(self, **filters: Unpack[ListFilters]) -> Iterator[Memory]:
        """Memories of every status, newest first."""
        return map(Memory.read, self._rows(self._listing(filters)))

    def forget(self, memory_id: Id, *, agent: str | None = None, user_id: str | None = None) -> Memory:
        """Take a memory out of recall, or withdraw a held write. A reviewer can undo it."""
        return Memory.read(self._send(self._forgetting(memory_id, agent, user_id)).body)

    def notices(self, *, agent: str | None = None, user_id: str | None = None) -> Iterator[Notice]:
        """Corrections to what the agent has read or written, until they are acknowledged."""
        return map(Notice.read, self._rows(self._listing_notices(agent, user_id)))

    def acknowledge(self, *notice_ids: Id, agent: str | None = None, user_id: str | None = None) -> int:
        """Returns how many of the notices were still waiting."""
        return int(self._send(self._acknowledging(notice_ids, agent, user_id)).body["acknowledged"])

    def request(self, method: str, path: str, **options: Any) -> Any:
        """Call any route, such as `/api/policies`, with httpx2's options. Gives its JSON, or None for no body."""
        return self._send(Call(method.upper(), path, options)).body

    def each(self, path: str, **params: Any) -> Iterator[Any]:
        """Every row of any list, fetched a page at a time."""
        return self._rows(Call("GET", path, {"params": params}))

    @contextmanager
    def stream(self, method: str, path: str, **options: Any) -> Iterator[httpx2.Response]:
        """A successful response whose body is still to be read. It is never sent again."""
        with self._sending(Call(method, path, options)) as request, self.http.stream(**request) as response:
            if not response.is_success and response.status_code != httpx2.codes.NOT_MODIFIED:
                response.read()
                raise self._error(response)
            yield response

    def close(self) -> None:
        self.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _open(self, options: dict[str, Any]) -> None:
        self.http = httpx2.Client(**options)

    def _rows(self, call: Call | None) -> Iterator[Any]:
        while call:
            page = self._send(call).body
            yield from page["results"]
            call = call.for_page_after(page)

    def _send(self, call: Call) -> Answer:
        attempts = count()
        while True:
            try:
                with self._sending(call) as request:
                    return self._answer_in(call, self.http.request(**request))
            except ClientError as error:
                time.sleep(self._pause_after(call, error, next(attempts)))
