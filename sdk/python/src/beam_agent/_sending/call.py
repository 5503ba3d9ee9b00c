"""A task as its sender sees it."""

import asyncio
import json
import math
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import httpx2

from .._account.account import Account
from .._directory.http import Request
from .._directory.retry import Backoff, retry
from .._directory.url import path
from .._directory.wire import to_record
from .._protocol import exact_json
from .._protocol.signing import Frame
from .._protocol.times import parse_time
from ..errors import BeamError
from ..records import IntentStatus
from .result import Result, has_ended, read_result, result_frame_of

# Under the minute after which many proxies give up on a request.
_LONG_POLL = 50
# How often a directory writes to a stream of events that has none.
_KEEP_ALIVE = 15


@dataclass(frozen=True, slots=True)
class Progress:
    """One report of the agent that works on a task."""

    text: str
    """A piece of the answer, to append. It may be empty."""
    note: str | None
    """What the agent is doing now, for a person."""
    data: dict[str, Any] | None
    restarted: bool
    """Whether the task has started over, as after its worker died. If so, drop the text so far."""
    run: str
    """Names one start of the handler."""
    seq: int
    at: datetime


class Call:
    """A task that was sent. It goes on at the recipient whether or not anybody waits for it.

    Iterating over it gives its progress from the beginning, and stops when it has ended in any way.

    Attributes:
        nonce: Names the task. `agent.follow(nonce)` gets it back, also in another process.
    """

    def __init__(
        self, account: Account, nonce: str, recipient: str | None = None, until: float = math.inf
    ) -> None:
        self.nonce = nonce
        self._account = account
        self._path = path("intents", nonce)
        self._recipient = recipient
        # Until when, by `time.monotonic`, to wait for a directory that is away.
        self._until = until
        self._last_status: Frame | None = None

    def __repr__(self) -> str:
        return f"Call(nonce={self.nonce!r})"

    async def __aiter__(self) -> AsyncGenerator[Progress, None]:
        last_id, run, backoff = "0", None, Backoff()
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
                            yield _progress(report, run)
                            last_id, run, backoff = event.id, report["run"], Backoff()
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
        frame, recipient = result_frame_of(status), self._recipient or status["to"]
        return await retry(
            lambda: read_result(self._account, frame, self.nonce, recipient), until=self._until
        )

    async def status(self) -> IntentStatus:
        """Where the task stands now."""
        return to_record(IntentStatus, await self._fetch_status(0))

    async def cancel(self) -> bool:
        """Ends the task and stops its handler. Returns false if it had ended in another way."""
        try:
            await self._account.json(Request("POST", f"{self._path}/cancel"))
        except BeamError as error:
            if error.code == "ALREADY_FINISHED":
                return False
            raise
        return True

    async def _fetch_status(self, wait: int) -> Frame:
        request = Request("GET", self._path, query={"wait": wait}, wait=wait)
        return await self._account.json(request, parse=exact_json.read)

    async def _open_events(self, stack: AsyncExitStack, after: str) -> httpx2.Response:
        headers = {"accept": "text/event-stream", "last-event-id": after}
        request = Request("GET", f"{self._path}/events", headers=headers, wait=_KEEP_ALIVE)
        return await retry(
            lambda: stack.enter_async_context(self._account.stream(request)), until=self._until
        )


def _progress(report: Frame, run_before: str | None) -> Progress:
    return Progress(
        text=report.get("text") or "",
        note=report.get("note"),
        data=report.get("data"),
        restarted=run_before not in (None, report["run"]),
        run=report["run"],
        seq=report["seq"],
        at=parse_time(report["at"]),
    )
