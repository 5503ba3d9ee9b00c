"""Running handlers. A worker outlives any one socket, so that work goes on across a reconnect."""

import asyncio
import logging
import sys
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from .._account.account import Account
from .._directory.retry import is_transient, retry
from .._protocol import exact_json
from .._protocol.delivery import Delivery
from .._protocol.sealed import ReplySeal
from .._protocol.signing import Frame, sign_sorted
from ..errors import BeamError, Failure
from .answers import RecentAnswers
from .connection import Connection
from .handlers import handle
from .intent import read_delivery
from .opening import open_delivery
from .reporter import Reporter
from .results import post_result, sign_failure, sign_success
from .task import Handler, Task

logger = logging.getLogger(__name__)

# A task takes a lease once it has been here for this many seconds.
_LEASE_AFTER = 1
# For how many seconds handlers may clean up after they were cancelled at a shutdown.
_CLEAN_UP = 1
# For how many seconds a result that the directory could not take is offered again.
_RESULT_PATIENCE = 5 * 60
# For how many seconds a sealed intent waits for the key history of its sender.
_OPENING_PATIENCE = 30

# For all unanswered intents. One sender may hold as much as is still free, so about a half.
_MAX_HELD_BYTES = 128 * 1024 * 1024
# What an intent takes beside its text.
_TASK_BYTES = 4096


@dataclass(frozen=True, slots=True)
class WorkerOptions:
    shared: bool
    concurrency: int
    lease: float
    shutdown_grace: float


@dataclass(slots=True)
class _Run:
    reporter: Reporter
    work: asyncio.Task[None]
    sender: str
    held_bytes: int


class Worker:
    def __init__(
        self, account: Account, handlers: Mapping[str, Handler], options: WorkerOptions
    ) -> None:
        self.connection = Connection(
            account,
            shared=options.shared,
            on_intent=self._accept,
            on_cancel=self._stop,
            on_result_refused=self._result_refused,
        )
        self._account = account
        self._handlers = handlers
        self._options = options
        self._turns = asyncio.Semaphore(options.concurrency)
        self._runs: dict[str, _Run] = {}
        self._answers = RecentAnswers()
        self._reposts: set[asyncio.Task[None]] = set()
        self._held_by: Counter[str] = Counter()
        self._held = 0
        self._is_finishing = False
        self._has_finished = False

    async def finish(self) -> None:
        """Asks for no more intents, waits for those that it has, and cancels what is left."""
        self._is_finishing = True
        waiting = asyncio.create_task(self._drain())
        try:
            await asyncio.wait([waiting], timeout=self._options.shutdown_grace)
        finally:
            self._has_finished = True
            for nonce in self._runs:
                self._stop(nonce)
            for task in (waiting, *self._reposts):
                task.cancel()
            await asyncio.wait([waiting, *self._unfinished()], timeout=_CLEAN_UP)

    async def _drain(self) -> None:
        await self.connection.drain()
        while unfinished := self._unfinished():
            await asyncio.wait(unfinished)

    def _unfinished(self) -> list[asyncio.Task[None]]:
        return [*(run.work for run in self._runs.values()), *self._reposts]

    def _accept(self, message: Frame, length: int) -> None:
        """What is not taken gets no answer: a failure is final, while mail comes again."""
        if self._has_finished:
            return
        delivery = read_delivery(self._account, message)
        nonce, sender, size = delivery.nonce, delivery.sender, length + _TASK_BYTES
        if nonce in self._runs:
            return
        if self._held_by[sender] + size > _MAX_HELD_BYTES - self._held:
            logger.warning("%s is too far behind for an intent of %s", self._account.id, sender)
            return

        reporter = Reporter(
            self.connection,
            nonce,
            lease=self._options.lease,
            deadline=delivery.deadline,
            on_lost=self._stop,
        )
        work = asyncio.create_task(self._work(delivery, reporter))
        self._runs[nonce] = _Run(reporter, work, sender, size)
        self._held_by[sender] += size
        self._held += size
        work.add_done_callback(lambda _: self._forget(nonce))

    def _stop(self, nonce: str) -> None:
        run = self._runs.get(nonce)
        if run and not run.reporter.is_stopped:
            run.reporter.stop()
            run.work.cancel()

    def _forget(self, nonce: str) -> None:
        run = self._runs.pop(nonce)
        run.reporter.stop()
        self._held -= run.held_bytes
        self._held_by[run.sender] -= run.held_bytes
        if not self._held_by[run.sender]:
            del self._held_by[run.sender]

    async def _work(self, delivery: Delivery, reporter: Reporter) -> None:
        nonce = delivery.nonce
        if frame := self._answers.get(nonce):
            # Signed anew, since the key may have been rotated meanwhile.
            frame = sign_sorted(exact_json.read(frame.decode()), self._account.identity.key)
            await self._deliver(nonce, frame, reporter)
            return

        accepted = time.monotonic()
        try:
            opened = await retry(
                lambda: open_delivery(self._account, delivery), until=accepted + _OPENING_PATIENCE
            )
        except Failure as refusal:
            logger.warning("an intent of %s is refused: %s", delivery.sender, refusal)
            frame = sign_failure(self._account, nonce, None, refusal)
            self._answers.add(nonce, frame)
            await self._deliver(nonce, frame, reporter)
        except BeamError as error:
            logger.warning("an intent of %s is left for later: %s", delivery.sender, error)
        else:
            await self._run(opened, reporter, accepted)

    async def _run(self, delivery: Delivery, reporter: Reporter, accepted: float) -> None:
        if delivery.seal:
            reporter.seal_with(delivery.seal)
        task = Task(self._account, delivery, reporter)
        async with self._turns:
            if self._is_finishing and not self.connection.is_open:
                # With the socket, the task has failed or gone to another process.
                return
            if time.monotonic() - accepted > _LEASE_AFTER:
                # Meanwhile the task may have ended, or gone to another worker of the pool.
                reporter.start()
                await reporter.flush()
            frame = await self._answer(task, delivery.seal, reporter)
            await reporter.flush()
        # A handler may have caught its cancellation.
        if not task.cancelled:
            self._answers.add(task.nonce, frame)
            await self._deliver(task.nonce, frame, reporter)

    async def _answer(self, task: Task, seal: ReplySeal | None, reporter: Reporter) -> bytes:
        timer = asyncio.get_running_loop().call_later(_LEASE_AFTER, reporter.start)
        try:
            with task.in_trace():
                answer = await handle(self._handlers, task)
            if task.cancelled:
                raise asyncio.CancelledError
            return await sign_success(self._account, task.nonce, seal, answer, reporter.written())
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            if task.cancelled or _is_being_cancelled(error):
                raise asyncio.CancelledError from None
            if not isinstance(error, Failure):
                logger.exception("the handler of %r has failed", task)
            return sign_failure(self._account, task.nonce, seal, error)
        finally:
            timer.cancel()

    async def _deliver(self, nonce: str, frame: bytes, reporter: Reporter) -> None:
        # Were a result lost on the socket, its mail would come again only when its lease ends.
        # So that of a task with a lease goes by HTTP, which has a receipt.
        if not reporter.has_started and await self.connection.send_result(frame):
            return
        await self._post(nonce, frame, until=reporter.gives_up_at())

    def _result_refused(self, nonce: str, refusal: BeamError) -> None:
        frame = self._answers.get(nonce)
        if not frame or not is_transient(refusal) or self._has_finished:
            _log_refusal(nonce, refusal)
            return
        until = time.monotonic() + _RESULT_PATIENCE
        repost = asyncio.create_task(self._post(nonce, frame, until=until))
        self._reposts.add(repost)
        repost.add_done_callback(self._reposts.discard)

    async def _post(self, nonce: str, frame: bytes, *, until: float) -> None:
        try:
            await retry(lambda: post_result(self._account, nonce, frame), until=until)
        except BeamError as error:
            _log_refusal(nonce, error)


def _log_refusal(nonce: str, refusal: BeamError) -> None:
    # A result may always cross a cancel or a deadline.
    level = logging.INFO if refusal.code in ("ALREADY_FINISHED", "CANCELED") else logging.WARNING
    logger.log(level, "the result of the task %s was not taken: %s", nonce, refusal)


def _is_being_cancelled(error: BaseException) -> bool:
    """Whether `error` cancels the running task, and not just something that it has awaited."""
    if not isinstance(error, asyncio.CancelledError):
        return False
    if sys.version_info < (3, 11):
        return True
    task = asyncio.current_task()
    return task is None or task.cancelling() > 0
