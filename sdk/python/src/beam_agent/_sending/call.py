"""A task as its sender sees it."""

import asyncio
import json
import math
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack, suppress
from dataclasses import replace

import httpx2

from .._account.account import Account
from .._directory.http import Request
from .._directory.retry import Backoff, retry
from .._directory.url import path
from .._directory.wire import to_record
from .._protocol import exact_json
from .._protocol.sealed import CallKey, is_sealed
from .._protocol.signing import Frame
from ..errors import BeamError
from ..records import IntentStatus
from .progress import Progress, ReportReader
from .result import Result, has_ended, read_result, result_frame_of

# Under the minute after which many proxies give up on a request.
_LONG_POLL = 50
# How often a directory writes to a stream of events that has none.
_KEEP_ALIVE = 15


class Call:
    """A task that was sent. It goes on at the recipient whether or not anybody waits for it.

    Iterating over it gives its progress from the beginning, and stops when it has ended in any way.

    Attributes:
        nonce: Names the task. `agent.follow(nonce)` gets it back, also in another process.
    """

    def __init__(
        self,
        account: Account,
        nonce: str,
        recipient: str | None = None,
        until: float = math.inf,
        key: CallKey | None = None,
    ) -> None:
        """Without a `recipient`, the task is known by its nonce alone."""
        self.nonce = nonce
        self._account = account
        self._path = path("intents", nonce)
        self._recipient = recipient
        self._key = key
        # Until when, by `time.monotonic`, to wait for a directory that is away.
        self._until = until
        self._last_status: Frame | None = None

    def __repr__(self) -> str:
        return f"Call(nonce={self.nonce!r})"

    async def __aiter__(self) -> AsyncGenerator[Progress, None]:
        key = self._find_key()
        if self._may_lack_key() and self._account.sealing.pins.may_have_any():
            self._check_was_plain(await retry(lambda: self._fetch_status(0), until=self._until))
        reader, last_id, backoff = ReportReader(key), "0", Backoff()
        while True:
            async with AsyncExitStack() as stack:
                response = await self._open_events(stack, last_id)
                # A stream that breaks or closes without `end` is taken up where it stopped.
                with suppress(httpx2.RequestError):
                    async for event in httpx2.EventSource(response):
                        if event.event == "end":
                            self._last_status = self._account.http.parse(
                                event.data, exact_json.read
                            )
                            return
                        if event.event == "progress":
                            report = self._account.http.parse(event.data, json.loads)
                            if self._may_lack_key() and is_sealed(report.get("data")):
                                raise self._key_is_missing()
                            yield reader.read(report)
                            last_id, backoff = event.id, Backoff()
            await asyncio.sleep(backoff.next_pause())

    async def result(self) -> Result:
        """Waits for the result, and verifies it. Giving up on the wait does not end the task.

        Raises:
            Failure: The recipient has answered with a failure.
            BeamError: The task has ended without an answer, as with `EXPIRED` or `CANCELED`.
        """
        status = self._last_status
        while status is None or not has_ended(status):
            status = await retry(lambda: self._fetch_status(_LONG_POLL), until=self._until)
        self._last_status = status
        frame, key = result_frame_of(status), self._find_key()
        if self._may_lack_key():
            if is_sealed(frame.get("payload")):
                raise self._key_is_missing()
            if frame.get("success") is True:
                self._check_was_plain(status)
        recipient = self._recipient or (key.context.recipient if key else status["to"])
        return await retry(
            lambda: read_result(self._account, frame, self.nonce, recipient, key), until=self._until
        )

    async def status(self) -> IntentStatus:
        """Where the task stands now. That of a sealed call has no `note`: its reports do."""
        status = to_record(IntentStatus, await self._fetch_status(0))
        return replace(status, note=None) if self._find_key() else status

    async def cancel(self) -> bool:
        """Ends the task and stops its handler. Returns false if it had ended in another way."""
        try:
            await self._account.json(Request("POST", f"{self._path}/cancel"))
        except BeamError as error:
            if error.code == "ALREADY_FINISHED":
                return False
            raise
        return True

    def _find_key(self) -> CallKey | None:
        if self._may_lack_key():
            self._account.http.check_open()
            self._key = self._account.sealing.calls.get(self.nonce)
        return self._key

    def _may_lack_key(self) -> bool:
        """Of a task that is known by its nonce alone, nothing tells that it was sent plain."""
        return self._recipient is None and self._key is None

    def _check_was_plain(self, status: Frame) -> None:
        """Whatever is sent to an agent whose encryption key is pinned is sealed."""
        pins = self._account.sealing.pins
        if status["from"] == self._account.id and pins.encryption_key(status["to"]):
            raise self._key_is_missing()

    def _key_is_missing(self) -> BeamError:
        return BeamError(
            "SEALING_FAILED",
            "this task's recipient seals its answers, and the key to them is not in "
            f"{self._account.sealing.folder.path or 'memory'}: follow it as its sender, within 30 "
            "days, with the sealing folder that it was sent with",
        )

    async def _fetch_status(self, wait: int) -> Frame:
        request = Request("GET", self._path, query={"wait": wait}, wait=wait)
        return await self._account.json(request, parse=exact_json.read)

    async def _open_events(self, stack: AsyncExitStack, after: str) -> httpx2.Response:
        headers = {"accept": "text/event-stream", "last-event-id": after}
        request = Request("GET", f"{self._path}/events", headers=headers, wait=_KEEP_ALIVE)
        return await retry(
            lambda: stack.enter_async_context(self._account.stream(request)), until=self._until
        )
