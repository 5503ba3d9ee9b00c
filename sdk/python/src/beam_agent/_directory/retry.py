"""Trying again while the directory is away."""

import asyncio
import logging
import random
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from ..errors import BeamError, Failure

logger = logging.getLogger(__name__)

_T = TypeVar("_T")

_TRANSIENT = {"INTERNAL", "RATE_LIMITED", "REQUEST_TIMEOUT", "UNAVAILABLE", "UNREACHABLE"}

_FIRST_PAUSE = 0.2
# Well within the 15 seconds that a restarted directory gives workers to renew their leases.
_LONGEST_PAUSE = 5.0


def is_transient(error: BeamError) -> bool:
    """Whether the same request may succeed later without anything being changed."""
    return error.code in _TRANSIENT and not isinstance(error, Failure)


class Backoff:
    """Doubling pauses, shortened at random so that agents do not all return together."""

    def __init__(self) -> None:
        self._ceiling = _FIRST_PAUSE

    def next_pause(self, error: BeamError | None = None) -> float:
        pause = random.uniform(self._ceiling / 2, self._ceiling)
        self._ceiling = min(self._ceiling * 2, _LONGEST_PAUSE)
        return pause + ((error and error.retry_after) or 0)


async def retry(
    attempt: Callable[[], Awaitable[_T]], *, until: float, doing: str | None = None
) -> _T:
    """Repeats `attempt` after transient errors, until that reading of `time.monotonic`.

    Args:
        doing: Completes "still trying to", for one warning in the log.
    """
    backoff = Backoff()
    while True:
        try:
            return await attempt()
        except BeamError as error:
            time_left = until - time.monotonic()
            if not is_transient(error) or time_left <= 0:
                raise
            if doing:
                logger.warning("still trying to %s: %s", doing, error)
                doing = None
            await asyncio.sleep(min(backoff.next_pause(error), time_left))


async def wait_at_most(seconds: float, event: asyncio.Event) -> None:
    """Before Python 3.12, `asyncio.wait_for` can swallow a cancellation."""
    if not event.is_set():
        waiting = asyncio.create_task(event.wait())
        try:
            await asyncio.wait([waiting], timeout=seconds)
        finally:
            waiting.cancel()
