"""What the tests share."""

import asyncio
import inspect
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from beam_agent import BeamError

REPOSITORY = Path(__file__).parents[4]
PROGRAMS = Path(__file__).parents[1] / "programs"

# Where the languages' ways of writing JSON differ: key order, escapes, and numbers.
AWKWARD = {
    "z": 'Grüße 😀 \u2028 \x00 \x7f "quoted" \\ \ud83d',
    "10": [1.0, 1.5, 1e-7, 1e21, -0.0, 2**63, -(10**30), 5e-324, None],
    "9": {"b": True, "a": "", "😀": 1, "\uff5e": 2, "signature": "kept"},
    "": [],
}


async def eventually(condition, seconds=60):
    """Waits until `condition`, which may be a coroutine function, gives something true."""
    deadline = time.monotonic() + seconds
    while True:
        outcome = condition()
        if outcome := await outcome if inspect.isawaitable(outcome) else outcome:
            return outcome
        assert time.monotonic() < deadline, f"this never came true: {inspect.getsource(condition)}"
        await asyncio.sleep(0.02)


@contextmanager
def fails(code, *phrases):
    """Expects a `BeamError` with this code, whose message has each of the phrases."""
    with pytest.raises(BeamError) as raised:
        yield raised
    assert raised.value.code == code, raised.value
    for phrase in phrases:
        assert phrase in raised.value.message
