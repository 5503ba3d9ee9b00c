"""A socket that proves itself, and comes back when it drops."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn
from urllib.parse import urlencode

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from .._account.account import Account
from .._directory.http import CONNECT_TIMEOUT, USER_AGENT, Request
from .._directory.retry import Backoff, wait_at_most
from .._directory.url import is_loopback, path
from .._protocol import exact_json
from .._protocol.signing import Frame
from ..errors import BeamError

logger = logging.getLogger(__name__)

# The library's debug lines quote messages, and so payloads and the secrets of files.
_library_logger = logging.getLogger(f"{__name__}.websockets")
_library_logger.setLevel(logging.INFO)

_MAX_FRAME_BYTES = 256 * 1024
# A delivery holds its frame up to three times, and may spell it at greater length.
_MAX_MESSAGE_BYTES = 6 * _MAX_FRAME_BYTES

_RECEIPT_TIMEOUT = 10
_DRAIN_TIMEOUT = 5
_CLOSE_TIMEOUT = 2
# A socket that lasted this long was sound, so the pauses start short again.
_STABLE_AFTER = 10

_REPLACED = 4000
# Refusals of a new socket that dialling again cannot cure.
_FINAL = {"FORBIDDEN", "NOT_FOUND", "REPLACED", "UNAUTHORIZED"}


class Connection:
    def __init__(
        self,
        account: Account,
        *,
        shared: bool,
        on_intent: Callable[[Frame, int], None],
        on_cancel: Callable[[str], None],
        on_result_refused: Callable[[str, BeamError], None],
    ) -> None:
        """`on_intent` is given an unverified delivery and its length."""
        self._account = account
        self._shared = shared
        self._on_intent = on_intent
        self._on_cancel = on_cancel
        self._on_result_refused = on_result_refused
        self._socket: ClientConnection | None = None
        self._drained: asyncio.Event | None = None
        self._receipts: dict[tuple[str, str], asyncio.Future[Frame | BeamError]] = {}

    @property
    def is_open(self) -> bool:
        return self._socket is not None

    async def open(self) -> None:
        """Dials once. From then on, `keep_open` must run."""
        http = self._account.http
        query = {"beamId": self._account.id, "maxFrame": _MAX_FRAME_BYTES}
        if self._shared:
            query["shared"] = 1
        try:
            socket = await connect(
                f"ws{http.url.removeprefix('http')}/ws?{urlencode(query)}",
                compression=None,
                user_agent_header=USER_AGENT,
                proxy=None if is_loopback(http.url) else True,
                ssl=http.tls,
                open_timeout=CONNECT_TIMEOUT,
                close_timeout=_CLOSE_TIMEOUT,
                max_size=_MAX_MESSAGE_BYTES,
                logger=_library_logger,
            )
            await self._prove(socket)
        except InvalidStatus as refused:
            response = refused.response
            raise http.refusal(response.status_code, response.headers, response.body) from None
        except (OSError, EOFError, asyncio.TimeoutError, WebSocketException) as error:
            raise http.unreachable(error) from error
        self._socket = socket

    async def keep_open(self) -> None:
        """Reads one socket after another until `drain`. Raises a refusal that ends it for good."""
        backoff = Backoff()
        while self._socket or not self._drained:
            opened = time.monotonic()
            try:
                await (self._read(self._socket) if self._socket else self._reopen())
            except BeamError as error:
                if error.code in _FINAL:
                    raise
                if self._drained:
                    return
                if time.monotonic() - opened > _STABLE_AFTER:
                    backoff = Backoff()
                pause = backoff.next_pause(error)
                logger.warning("%s dials again in %.1f s: %s", self._account.id, pause, error)
                await asyncio.sleep(pause)

    async def drain(self) -> None:
        """Has further intents go elsewhere, and returns once those on their way have come.

        No socket is opened from then on, since it would take the place of a successor.
        """
        self._drained = asyncio.Event()
        if self._socket:
            with suppress(ConnectionClosed):
                await self._socket.send('{"type":"drain"}')
                await wait_at_most(_DRAIN_TIMEOUT, self._drained)

    async def close(self) -> None:
        socket, self._socket = self._socket, None
        if socket:
            # Unread messages would hold up the directory's answer, which shows that it has read
            # every result before.
            reading = asyncio.create_task(_discard_messages(socket))
            await socket.close()
            await reading

    async def send_result(self, frame: bytes) -> bool:
        """Whether the frame was written to a socket. The directory gives no receipt for that."""
        if self._socket:
            with suppress(ConnectionClosed):
                await self._socket.send(b'{"type":"result","frame":%b}' % frame, text=True)
                return True
        return False

    async def send_report(self, nonce: str, report: Frame) -> Frame:
        """Returns the receipt, once the report is committed. A run has one in flight at a time."""
        if not self._socket:
            request = Request("POST", path("intents", nonce, "progress"), report)
            return await self._account.json(request)
        message = exact_json.AS_GIVEN.write({"type": "progress", "nonce": nonce, **report})
        key = report["run"], str(report["seq"])
        receipt = self._receipts[key] = asyncio.Future[Frame | BeamError]()
        try:
            await self._socket.send(exact_json.encode(message), text=True)
            await asyncio.wait([receipt], timeout=_RECEIPT_TIMEOUT)
        except ConnectionClosed as error:
            raise self._account.http.unreachable(error) from error
        finally:
            del self._receipts[key]
        if not receipt.done():
            raise self._account.http.unreachable("a report has had no receipt")
        if isinstance(outcome := receipt.result(), BeamError):
            raise outcome
        return outcome

    async def _reopen(self) -> None:
        await self.open()
        if self._drained:
            await self.close()
        else:
            logger.info("%s is connected", self._account.id)

    async def _prove(self, socket: ClientConnection) -> None:
        """By signature: the end of a session token would close a socket that it had proven."""
        timer = asyncio.get_running_loop().call_later(CONNECT_TIMEOUT, socket.transport.abort)
        try:
            challenge = (await self._greeting(socket)).get("challenge")
            async with self._account.proving:
                hello = self._account.sign_body({"type": "connected", "challenge": challenge})
            await socket.send(hello, text=True)
            await self._greeting(socket)
        except BaseException:
            socket.transport.abort()
            raise
        finally:
            timer.cancel()

    async def _greeting(self, socket: ClientConnection) -> Frame:
        while True:
            text = await socket.recv(decode=True)
            match self._account.http.parse(text, exact_json.read):
                case {"type": "connected"} as greeting:
                    return greeting
                case {"type": "error", "errorCode": str(code), "error": str(message)}:
                    raise BeamError(code, message)
                case _:
                    # With `--allow-unproven`, intents may come before the answer to the hello.
                    self._receive(text)

    async def _read(self, socket: ClientConnection) -> NoReturn:
        try:
            while True:
                self._receive(await socket.recv(decode=True))
        except ConnectionClosed as closed:
            self._socket = None
            if self._drained:
                self._drained.set()
            loss = self._account.http.unreachable("the socket has closed")
            for key in self._receipts:
                self._settle(key, BeamError(loss.code, loss.message))
            if closed.rcvd and closed.rcvd.code == _REPLACED:
                raise BeamError(
                    "REPLACED",
                    f"another process has connected as {self._account.id}: stop one of them, "
                    "or give all of them `shared=True`",
                ) from None
            raise loss from closed

    def _receive(self, text: str) -> None:
        try:
            self._dispatch(exact_json.read(text), len(text))
        except (ValueError, BeamError) as error:
            logger.warning("%s has ignored a message: %s", self._account.id, error)
        except Exception:
            # Anyone can write to an agent, so no one message may stop it.
            logger.exception("%s has ignored a message", self._account.id)

    def _dispatch(self, message: Frame, length: int) -> None:
        match message:
            case {"type": "intent"}:
                self._on_intent(message, length)
            case {"type": "progressed", "run": run, "seq": seq}:
                self._settle((run, seq.text), message)
            case {"type": "error", "run": run, "seq": seq, "errorCode": code, "error": why}:
                self._settle((run, seq.text), BeamError(code, why))
            case {"type": "cancel", "nonce": nonce}:
                self._on_cancel(nonce)
            case {"type": "draining"} if self._drained:
                self._drained.set()
            case {"type": "error", "nonce": str(nonce), "errorCode": code, "error": why}:
                self._on_result_refused(nonce, BeamError(code, why))
            case {"type": "error", "errorCode": code, "error": why}:
                logger.warning("the directory tells %s: %s (%s)", self._account.id, why, code)

    def _settle(self, key: tuple[str, str], outcome: Frame | BeamError) -> None:
        receipt = self._receipts.get(key)
        if receipt and not receipt.done():
            receipt.set_result(outcome)


async def _discard_messages(socket: ClientConnection) -> None:
    with suppress(ConnectionClosed):
        async for _ in socket:
            pass
