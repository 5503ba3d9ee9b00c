"""Finding the handler of a task, and calling it."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import Awaitable, Mapping
from concurrent.futures import Future
from contextlib import suppress

from ..errors import Failure
from .results import Answer
from .task import Handler, Task

ANY_INTENT = "*"


async def handle(handlers: Mapping[str, Handler], task: Task) -> Answer:
    handler = handlers.get(task.intent) or handlers.get(ANY_INTENT)
    if handler is None:
        raise Failure("INTENT_NOT_FOUND", f"this agent has no handler for {task.intent!r}")
    is_coroutine = inspect.iscoroutinefunction(handler)
    answer = handler(task) if is_coroutine else await _call_in_thread(handler, task)
    return await answer if inspect.isawaitable(answer) else answer


async def _call_in_thread(handler: Handler, task: Task) -> Awaitable[Answer] | Answer:
    outcome: Future[Awaitable[Answer] | Answer] = Future()
    outcome.set_running_or_notify_cancel()

    def call() -> None:
        try:
            outcome.set_result(handler(task))
        except StopIteration as error:
            # An asyncio future refuses this one, and would never be done.
            outcome.set_exception(RuntimeError(repr(error)))
        except BaseException as error:
            outcome.set_exception(error)

    # Not in an executor, whose threads keep a process from ending however long it has waited.
    context = contextvars.copy_context()
    threading.Thread(target=context.run, args=[call], name=task.nonce, daemon=True).start()
    finished = asyncio.wrap_future(outcome)
    try:
        return await asyncio.shield(finished)
    except asyncio.CancelledError:
        # A thread cannot be interrupted. Until it ends, it keeps its nonce and its turn.
        with suppress(Exception):
            await asyncio.shield(finished)
        raise
    finally:
        # The loop may be closed by the time that an abandoned thread ends.
        finished.cancel()
