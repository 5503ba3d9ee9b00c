"""Signing intents and handing them to the directory."""

import asyncio
import math
import os
import time
import uuid
from collections.abc import Coroutine, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from .._account.account import Account
from .._checks import (
    MAX_FRAME_BYTES,
    as_object,
    check_flag,
    check_range,
    parse_id,
    parse_name,
    writing_json,
)
from .._directory.http import Request
from .._directory.retry import is_transient, retry
from .._protocol import exact_json
from .._protocol.sealed import CallKey, Context, KeyPair
from .._protocol.signing import Frame, sign_ordered, sign_sorted
from .._protocol.times import REPLAY_WINDOW, timestamp
from .._tracing import trace_headers
from ..errors import BeamError
from ..files import File, FileSource, refuse_file_keys, upload, with_files_uploaded
from .call import Call
from .result import Result, read_result
from .route import Route, find_route

_T = TypeVar("_T")

DEFAULT_TIMEOUT = 600

# The directory refuses a new frame that is as old as the replay window.
_FRAME_LIFETIME = REPLAY_WINDOW - 30
# How long past a task's deadline to wait for a directory that is away.
_VERDICT_MARGIN = 5
# The pauses before each try at cancelling an abandoned task, whose frame may still be on its way.
_CANCEL_PAUSES = (0, 0.1, 0.5)
_CLOSING_TIMEOUT = 3
# For how many seconds at most a live intent waits for a lookup that is over a rate limit.
_LIVE_PAUSE = 1


@dataclass(frozen=True, slots=True)
class Outgoing:
    """A signed frame. However often it is sent, it is one task."""

    frame: bytes = field(repr=False)
    nonce: str
    name: str
    """The recipient as the program has named it, while `to` is as signed."""
    to: str
    key: CallKey | None
    timeout: float | None
    deadline: float
    live: bool
    headers: Mapping[str, str]
    """The caller's trace context, which every attempt carries."""


class Sender:
    def __init__(self, account: Account) -> None:
        self._account = account
        self._awaited: set[Call] = set()
        self._cancels: set[asyncio.Task[Any]] = set()
        self._live_posts: set[asyncio.Task[Any]] = set()

    async def sign(
        self,
        to: str,
        intent: str,
        payload: Mapping[str, Any] | None,
        *,
        files: Iterable[FileSource],
        timeout: float | None,
        live: bool = False,
        on_behalf_of: str | None = None,
        sealed: bool | None = None,
    ) -> Outgoing:
        """Uploads the files, and signs the intent that lists them. Both are sealed if need be."""
        self._account.http.check_open()
        if timeout is None and live:
            timeout = DEFAULT_TIMEOUT
        if timeout is not None:
            check_range("timeout", timeout, 0.001)
        check_flag("sealed", sealed)
        name, payload = parse_name(to), as_object("payload", payload)
        delegation = {} if on_behalf_of is None else {"onBehalfOf": parse_id(on_behalf_of)}
        route = await self._route(name, sealed=sealed, live=live, timeout=timeout)
        payload = await self._with_files(payload, files, sealed=bool(route.encryption_key))

        nonce, key = str(uuid.uuid4()), None
        header = {"v": "1", "intent": intent, "from": route.sender, "to": route.recipient}
        header |= {"nonce": nonce, **delegation}
        # Only the sorted form covers `onBehalfOf`; only the ordered one needs no attestation.
        sign = sign_sorted if delegation else sign_ordered
        with writing_json("payload", "payload"):
            if route.encryption_key:
                context = Context(route.sender, route.recipient, intent, nonce)
                key = CallKey(context, KeyPair.generate())
                payload = key.seal_intent(payload, route.encryption_key.public_key)
            unsigned = {**header, "payload": payload, "timestamp": timestamp()}
            frame = sign(unsigned, self._account.identity.key)
        if not key:
            refuse_file_keys(frame)
        if len(frame) > MAX_FRAME_BYTES:
            limit = "a sealed intent may have 190 KiB" if key else "an intent may have 256 KiB"
            raise BeamError("TOO_LARGE", f"{limit}: send what is large as `files`")
        deadline = time.monotonic() + (timeout or math.inf)
        return Outgoing(
            frame, nonce, name, route.recipient, key, timeout, deadline, live, trace_headers()
        )

    async def call(self, outgoing: Outgoing) -> Result:
        """The call's key is kept only while it lasts, since its task ends with it."""
        try:
            await self._keep_key(outgoing, durable=False)
            with self._cancelled_if_abandoned(outgoing) as call:
                if not outgoing.live:
                    await self._queue(outgoing)
                elif frame := await self._post_live(outgoing):
                    nonce, to, key = outgoing.nonce, outgoing.to, outgoing.key
                    return await read_result(self._account, frame, nonce, to, key)
                return await call.result()
        finally:
            if outgoing.key:
                self._account.sealing.calls.remove(outgoing.nonce)

    async def send(self, outgoing: Outgoing) -> Call:
        await self._keep_key(outgoing, durable=True)
        with self._cancelled_if_abandoned(outgoing) as call:
            await (self._start_live(outgoing, call) if outgoing.live else self._queue(outgoing))
            return call

    async def close(self) -> None:
        """Cancels the tasks that are waited for in `call`. Those from `send` go on."""
        while self._awaited:
            _spawn(self._cancels, _cancel(self._awaited.pop()))
        if self._cancels:
            await asyncio.wait(self._cancels, timeout=_CLOSING_TIMEOUT)
        unfinished = self._cancels | self._live_posts
        for task in unfinished:
            task.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)

    @contextmanager
    def _cancelled_if_abandoned(self, outgoing: Outgoing) -> Iterator[Call]:
        until = 0 if outgoing.live else outgoing.deadline + _VERDICT_MARGIN
        call = Call(self._account, outgoing.nonce, outgoing.to, until, outgoing.key)
        self._awaited.add(call)
        try:
            yield call
        except (asyncio.CancelledError, BeamError) as error:
            may_go_on = not isinstance(error, BeamError) or is_transient(error)
            if may_go_on and call in self._awaited:
                _spawn(self._cancels, _cancel(call))
            raise
        finally:
            self._awaited.discard(call)

    async def _route(
        self, name: str, *, sealed: bool | None, live: bool, timeout: float | None
    ) -> Route:
        """Mail waits for a lookup that fails, since without it nobody knows whether to seal."""
        find = partial(find_route, self._account, name, sealed=sealed)
        if not live:
            until = time.monotonic() + min(timeout or math.inf, _FRAME_LIFETIME)
            return await retry(find, until=until, doing=f"look up {name}")
        try:
            return await find()
        except BeamError as error:
            # Neither a lost connection nor a rate limit says that the directory is away.
            if error.code not in ("UNREACHABLE", "RATE_LIMITED"):
                raise
            await asyncio.sleep(min(error.retry_after or 0, _LIVE_PAUSE))
        return await find()

    async def _keep_key(self, outgoing: Outgoing, *, durable: bool) -> None:
        if outgoing.key:
            await self._account.sealing.calls.add(outgoing.key, outgoing.name, durable=durable)

    async def _with_files(
        self, payload: dict[str, Any], files: Iterable[FileSource], *, sealed: bool
    ) -> dict[str, Any]:
        # One path is iterable too, letter by letter.
        sources = [files] if isinstance(files, str | bytes | os.PathLike | File) else list(files)
        if sources:
            listed = payload.get("files", [])
            if not isinstance(listed, list | tuple):
                cure = "rename it, since the argument `files` lists its files there"
                raise BeamError("INVALID_PAYLOAD", f"payload['files'] is no list: {cure}")
            uploaded = [await upload(self._account, it, sealed=sealed) for it in sources]
            payload["files"] = [*listed, *uploaded]
        return await with_files_uploaded(self._account, payload, sealed=sealed)

    async def _queue(self, outgoing: Outgoing) -> None:
        query = {"timeout": outgoing.timeout}
        request = Request("POST", "/intents", outgoing.frame, query, outgoing.headers)
        await retry(
            lambda: self._account.http.json(request),
            until=min(outgoing.deadline, time.monotonic() + _FRAME_LIFETIME),
            doing=f"send to {outgoing.to}",
        )

    async def _post_live(self, outgoing: Outgoing) -> Frame | None:
        """The result frame, or `None` if the connection was lost and the task goes on."""
        query, wait = {"timeout": outgoing.timeout}, outgoing.timeout or 0
        request = Request("POST", "/intents/send", outgoing.frame, query, outgoing.headers, wait)
        may_repeat = True
        while True:
            try:
                return await self._account.http.json(request, exact_json.read)
            except BeamError as error:
                if error.code == "IN_PROGRESS":
                    return None
                if error.code != "UNREACHABLE" or not may_repeat:
                    raise
                may_repeat = False

    async def _start_live(self, outgoing: Outgoing, call: Call) -> None:
        """A live intent's only reply is its result, so its status tells when it has set off."""
        post = _spawn(self._live_posts, self._post_live(outgoing))
        pause = 0.005
        while True:
            await asyncio.wait([post], timeout=pause)
            if post.done():
                post.result()
                return
            try:
                await call.status()
                return
            except BeamError as error:
                if error.code != "NOT_FOUND":
                    raise
            pause = min(pause * 2, 0.5)


async def _cancel(call: Call) -> None:
    """Where this fails too, the task's deadline ends it."""
    for pause in _CANCEL_PAUSES:
        await asyncio.sleep(pause)
        with suppress(BeamError):
            await call.cancel()
            return


def _spawn(tasks: set[asyncio.Task[Any]], work: Coroutine[Any, Any, _T]) -> asyncio.Task[_T]:
    """Runs `work` as a member of `tasks`. Nobody need ever ask how it has ended."""

    def forget(task: asyncio.Task[_T]) -> None:
        tasks.discard(task)
        if not task.cancelled():
            task.exception()

    task = asyncio.create_task(work)
    tasks.add(task)
    task.add_done_callback(forget)
    return task
