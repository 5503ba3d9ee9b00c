"""The reports of one run: a handler's progress, and the renewals of its lease."""

import asyncio
import io
import logging
import math
import time
import uuid
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from .._checks import as_object, writing_json
from .._directory.retry import is_transient, retry, wait_at_most
from .._directory.wire import without_none
from .._protocol import exact_json
from .._protocol.sealed import ReplySeal
from .._protocol.times import REPLAY_WINDOW, now
from ..errors import BeamError
from ..files import refuse_file_keys
from .connection import Connection
from .results import well_formed

logger = logging.getLogger(__name__)

# For how many seconds writes are gathered after a report.
_GATHER = 0.1

# A character takes up to six bytes in JSON, and a report must fit in a message of 256 KiB.
_MAX_TEXT_CHARS = 32 * 1024
_MAX_NOTE_CHARS = 2000
_MAX_DATA_KIB = 255
# Sealed content is in base64, which takes a third more.
_MAX_SEALED_TEXT_CHARS = 24 * 1024
_MAX_SEALED_DATA_KIB = 190
# With more reports than this unsent, the handler waits.
_MAX_PENDING = 16
# Text that is too long for a result goes as a file, and by default a file may have 100 MiB.
_MAX_WRITTEN_CHARS = 100 * 1024 * 1024

_TASK_IS_OVER = {"ALREADY_FINISHED", "CANCELED", "LEASE_LOST", "NOT_FOUND"}


@dataclass(slots=True)
class _Report:
    """Without any content it says only "still working"."""

    text: str = ""
    note: str | None = None
    data: object = None


class Reporter:
    """Sends reports one at a time, each until it is acknowledged.

    It does nothing until it is started or given content, so a quick handler costs no report.
    """

    def __init__(
        self,
        connection: Connection,
        nonce: str,
        *,
        lease: float,
        deadline: datetime | None,
        on_lost: Callable[[str], None],
    ) -> None:
        """`on_lost` is given the nonce when the task has ended or is another run's."""
        self.is_stopped = False
        self._connection = connection
        self._nonce = nonce
        self._lease = lease
        self._deadline = deadline
        self._on_lost = on_lost
        self._written = io.StringIO(newline="")
        self._pending: deque[_Report] = deque()
        self._sending: asyncio.Task[None] | None = None
        self._is_muted = False
        self._seal: ReplySeal | None = None
        self._index = 0
        self._max_text_chars, self._max_data_kib = _MAX_TEXT_CHARS, _MAX_DATA_KIB

    def seal_with(self, seal: ReplySeal) -> None:
        """Must precede any content."""
        self._seal = seal
        self._max_text_chars, self._max_data_kib = _MAX_SEALED_TEXT_CHARS, _MAX_SEALED_DATA_KIB

    @property
    def has_started(self) -> bool:
        return self._sending is not None

    def written(self) -> str:
        return self._written.getvalue()

    def gives_up_at(self) -> float:
        """When, by `time.monotonic`, the task is over even by a clock that is well ahead."""
        return time.monotonic() + self._time_left() + REPLAY_WINDOW

    def start(self) -> None:
        """Takes the lease with a first report, and keeps it from then on."""
        if self._sending is None and not self.is_stopped:
            self._run, self._seq = str(uuid.uuid4()), 0
            self._has_content, self._hurry = asyncio.Event(), asyncio.Event()
            self._all_sent = asyncio.Event()
            self._sending = asyncio.create_task(self._send_all())

    def stop(self) -> None:
        self.is_stopped = True
        if self._sending:
            self._sending.cancel()
            self._all_sent.set()

    def write(self, text: str) -> None:
        _check_text(text)
        if self._written.tell() + len(text) > _MAX_WRITTEN_CHARS:
            raise BeamError("TOO_LARGE", "a task may write 100 MiB: return the rest as files")
        self._written.write(text)
        for start in range(0, len(text), self._max_text_chars):
            piece = text[start : start + self._max_text_chars]
            self._open_report(room=len(piece)).text += piece

    def note(self, text: str) -> None:
        _check_text(text)
        self._open_report().note = well_formed(text[:_MAX_NOTE_CHARS])

    def report(self, data: Mapping[str, Any]) -> None:
        with writing_json("data", "data"):
            # Written now, so that the handler is free to change it afterwards.
            text = exact_json.AS_GIVEN.write({"data": as_object("data", data)})
        encoded = exact_json.encode(text)
        if not self._seal:
            refuse_file_keys(encoded)
        if len(encoded) > self._max_data_kib * 1024:
            limit = f"a report may have {self._max_data_kib} KiB of data"
            raise BeamError("TOO_LARGE", f"{limit}: send it in parts")
        self._add(_Report(data=exact_json.read(text)["data"]))

    async def wait_for_room(self) -> None:
        """Always yields, so that a handler which only writes can be cancelled."""
        await (self.flush() if len(self._pending) > _MAX_PENDING else asyncio.sleep(0))

    async def flush(self) -> None:
        """Waits until every report so far is acknowledged."""
        if self._sending and not self._all_sent.is_set():
            self._hurry.set()
            await self._all_sent.wait()

    def _open_report(self, room: int = 0) -> _Report:
        """The last unsent report, if it can take this much more text, or else a new one."""
        last = self._pending[-1] if self._pending else None
        if last and last.data is None and len(last.text) + room <= self._max_text_chars:
            return last
        return self._add(_Report())

    def _add(self, report: _Report) -> _Report:
        if not self.is_stopped:
            self.start()
            self._pending.append(report)
            self._all_sent.clear()
            self._has_content.set()
        return report

    async def _send_all(self) -> None:
        try:
            while True:
                # What is written meanwhile waits for the next round.
                for _ in range(max(len(self._pending), 1)):
                    await self._send(self._pending.popleft() if self._pending else _Report())
                if not self._pending:
                    self._has_content.clear()
                    self._hurry.clear()
                    self._all_sent.set()
                await wait_at_most(_GATHER, self._hurry)
                await wait_at_most(self._time_to_renewal(), self._has_content)
        except BeamError as error:
            level = logging.INFO if error.code in _TASK_IS_OVER else logging.WARNING
            logger.log(level, "the task %s is stopped: %s", self._nonce, error)
            self._on_lost(self._nonce)

    async def _send(self, report: _Report) -> None:
        content = {
            "text": well_formed(report.text) or None,
            "note": report.note,
            "data": report.data,
        }
        content = {} if self._is_muted else without_none(content)
        if content and self._seal:
            self._index += 1
            content = {"index": self._index, **content}
            content = {"data": self._seal.report(content, self._run, self._seq + 1)}
        message = {"run": self._run, "seq": self._seq + 1, "lease": self._lease, **content}
        try:
            receipt = await retry(
                lambda: self._connection.send_report(self._nonce, message), until=self.gives_up_at()
            )
        except BeamError as error:
            if not content or error.code in _TASK_IS_OVER or is_transient(error):
                raise
            self._mute(error)
            await self._send(_Report())
            return
        self._seq += 1
        if receipt.get("dropped") and not self._is_muted:
            self._mute(receipt.get("limit"))

    def _mute(self, why: object) -> None:
        """Followers must never see text with a hole. The result will still have all of it."""
        logger.warning("the task %s goes on without streaming: %s", self._nonce, why)
        self._is_muted = True

    def _time_left(self) -> float:
        return (self._deadline - now()).total_seconds() if self._deadline else math.inf

    def _time_to_renewal(self) -> float:
        """One renewal falls just past the deadline, so that the directory's clock judges that."""
        time_left = self._time_left()
        return min(self._lease / 3, time_left if time_left > 0 else max(-time_left, _GATHER))


def _check_text(text: object) -> None:
    if not isinstance(text, str):
        raise TypeError(f"only a str can be written or noted, not {type(text).__name__}")
