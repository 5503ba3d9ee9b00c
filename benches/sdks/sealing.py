"""What sealing costs in the Python SDK: round trips against plain ones, and single operations.

It needs the SDK's dependencies, which tests/clients/.venv has.

beam-directory serve --rate-limits off &
PYTHONPATH=sdk/python/src python benches/sdks/sealing.py [--runs 9] [--calls 2000] [--in-flight 16]

BEAM_URL names another directory. The benchmark leaves three unlisted agents in it, which all run in
this one process.
"""

import argparse
import asyncio
import secrets
import statistics
import tempfile
import time
import timeit
from collections.abc import Callable
from contextlib import AsyncExitStack
from pathlib import Path

from beam_agent import Agent, Answer, Task
from beam_agent._protocol.sealed import CallKey, Context, KeyPair, open_intent

PAYLOAD = {"text": "x" * 1024}


async def repeat(task: Task) -> Answer:
    return task.payload


def show(name: str, values: list[float], digits: int = 0) -> None:
    median, least, most = (f"{pick(values):.{digits}f}" for pick in (statistics.median, min, max))
    print(f"{name:<32}{median:>8}  ({least} to {most})")


async def rate(caller: Agent, recipient: Agent, calls: int, in_flight: int) -> float:
    """Live round trips in a second."""
    turns = iter(range(calls))

    async def keep_calling() -> None:
        for _ in turns:
            assert await caller.call(recipient.id, "repeat", PAYLOAD, live=True) == PAYLOAD

    began = time.perf_counter()
    await asyncio.gather(*(keep_calling() for _ in range(in_flight)))
    return calls / (time.perf_counter() - began)


async def compare_round_trips(runs: int, calls: int, in_flight: int) -> None:
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))

        async def start(name: str) -> Agent:
            beam_id = f"{name}-{secrets.token_hex(4)}@beam.directory"
            sealed = name == "sealed"
            agent = Agent(beam_id, identity=folder / name, visibility="unlisted", sealed=sealed)
            agent.on("repeat")(repeat)
            return await stack.enter_async_context(agent)

        caller, plain, sealed = [await start(name) for name in ("caller", "plain", "sealed")]
        # The two take turns, so that a machine's changing load falls on both. The first warms up.
        _, *pairs = [
            [await rate(caller, recipient, calls, in_flight) for recipient in (plain, sealed)]
            for _ in range(runs + 1)
        ]
    show("plain round trips a second", [pair[0] for pair in pairs])
    show("sealed round trips a second", [pair[1] for pair in pairs])
    show("sealed to plain", [pair[1] / pair[0] for pair in pairs], digits=2)


def time_operations(runs: int, number: int) -> None:
    def microseconds(operation: Callable[[], object]) -> list[float]:
        return [
            took / number * 1e6 for took in timeit.repeat(operation, repeat=runs, number=number)
        ]

    recipient = KeyPair.generate()
    context = Context("ann@beam.directory", "bob@beam.directory", "repeat", secrets.token_hex(16))

    def seal() -> object:
        return CallKey(context, KeyPair.generate()).seal_intent(PAYLOAD, recipient.public_key)

    sealed = seal()
    show("µs to seal an intent of 1 KiB", microseconds(seal))
    show("µs to open it", microseconds(lambda: open_intent(sealed, recipient, context)))


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("--runs", type=int, default=9)
parser.add_argument("--calls", type=int, default=2000)
parser.add_argument("--in-flight", type=int, default=16)
options = parser.parse_args()

asyncio.run(compare_round_trips(options.runs, options.calls, options.in_flight))
time_operations(options.runs, options.calls)
