"""SIGTERM and SIGINT, shared between all the agents of a process."""

import asyncio
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

_listeners: list[Callable[[], object]] = []
_replaced: dict[signal.Signals, Any] = {}


@contextmanager
def on_termination(stop: Callable[[], object]) -> Iterator[None]:
    """Has the loop call `stop` at the first signal. A second one acts as it would have."""
    # Only the main thread gets signals.
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    listener = partial(asyncio.get_running_loop().call_soon_threadsafe, stop)
    if not _replaced:
        for number in (signal.SIGTERM, signal.SIGINT):
            _replaced[number] = signal.signal(number, _tell_listeners)
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)
        if not _listeners:
            _restore()


def _tell_listeners(*_: object) -> None:
    _restore()
    for listener in _listeners:
        listener()


def _restore() -> None:
    while _replaced:
        signal.signal(*_replaced.popitem())
