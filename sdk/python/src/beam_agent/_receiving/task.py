"""What a handler is given."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Coroutine, Generator, Mapping
from typing import Any, TypeVar

from .._account.account import Account
from .._protocol.delivery import Delivery
from .intent import Intent
from .reporter import Reporter
from .results import Answer

_T = TypeVar("_T")


class Task(Intent):
    """An intent that a handler is working on.

    A coroutine awaits `write`, `note` and `report`, and a plain function just calls them. They
    return at once unless much is waiting to be sent, and raise `asyncio.CancelledError` once the
    task is `cancelled`.
    """

    def __init__(self, account: Account, delivery: Delivery, reporter: Reporter) -> None:
        super().__init__(account, delivery)
        self._reporter = reporter
        self._loop = asyncio.get_running_loop()
        self._loop_thread = threading.get_ident()

    @property
    def cancelled(self) -> bool:
        """Whether the task was cancelled, ran out of time, or has gone to another worker.

        A coroutine is cancelled then. A plain function cannot be, so it should look now and then.
        """
        return self._reporter.is_stopped

    def write(self, text: str) -> Awaitable[None]:
        """Streams a piece of the answer. All the text is also added to the result, as `message`."""
        return self._queue(self._reporter.write, text)

    def note(self, text: str) -> Awaitable[None]:
        """Tells a person what the handler is doing. Of several in a moment, the last counts."""
        return self._queue(self._reporter.note, text)

    def report(self, data: Mapping[str, Any]) -> Awaitable[None]:
        """Streams any object, which followers get as `data`."""
        return self._queue(self._reporter.report, data)

    def wait(self, work: Coroutine[Any, Any, _T]) -> _T:
        """For a plain function: runs a coroutine on the agent's loop, as in `wait(file.read())`."""
        if threading.get_ident() == self._loop_thread:
            work.close()
            raise RuntimeError("`task.wait` is for plain functions: in a coroutine, use `await`")
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def _queue(self, add: Callable[[_T], None], content: _T) -> Awaitable[None]:
        if self.cancelled:
            raise asyncio.CancelledError
        if threading.get_ident() == self._loop_thread:
            add(content)
            return _Pause(self._reporter.wait_for_room)

        async def on_loop() -> None:
            add(content)
            await self._reporter.wait_for_room()

        self.wait(on_loop())
        return _Pause(lambda: asyncio.sleep(0))


class _Pause:
    """Unlike a coroutine, this need not be awaited."""

    def __init__(self, pause: Callable[[], Awaitable[None]]) -> None:
        self._pause = pause

    def __await__(self) -> Generator[Any, None, None]:
        return self._pause().__await__()


Handler = Callable[[Task], Awaitable[Answer] | Answer]
"""A coroutine function, or a plain function, which is run in a thread."""
