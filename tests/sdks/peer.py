"""The Python peer of the scenario in pairs.rs: a worker, or with `WORKER` set, its caller."""

import asyncio
import json
import os
from collections.abc import Awaitable
from pathlib import Path
from typing import Any

from beam_agent import Agent, BeamError, Failure, Task

agent = Agent(os.environ["ID"])


def work() -> None:
    @agent.on("greet")
    async def greet(task: Task) -> str:
        return f"Hello, {task.sender}!"

    @agent.on("refuse")
    async def refuse(task: Task) -> None:
        raise Failure("SOLD_OUT", "none are left")

    @agent.on("crash")
    async def crash(task: Task) -> None:
        raise RuntimeError("a bug")

    @agent.on("echo")
    async def echo(task: Task) -> dict[str, Any]:
        return task.payload

    @agent.on("reverse")
    async def reverse(task: Task) -> dict[str, Any]:
        content = await task.files[0].read()
        return {"files": [content[::-1]]}

    @agent.on("wait")
    async def wait(task: Task) -> None:
        try:
            await task.note("waiting")
            await asyncio.Event().wait()
        finally:
            print("stopped for", task.sender)

    @agent.on("count")
    async def count(task: Task) -> dict[str, Any]:
        print("counting for", task.sender)
        pieces = 0
        while not await asyncio.to_thread(Path("enough").exists):
            await task.write(f"{pieces}{task.payload['separator']}")
            pieces += 1
            await asyncio.sleep(0.05)
        return {"pieces": pieces}

    agent.run()


async def error_of(outcome: Awaitable[object]) -> dict[str, str] | None:
    try:
        await outcome
    except BeamError as error:
        return {"code": error.code, "message": error.message}
    return None


async def call(worker: str, awkward: dict[str, Any], separator: str) -> dict[str, Any]:
    seen: dict[str, Any] = {}
    async with agent:
        seen["greeting"] = await agent.call(worker, "greet")
        for intent in ["refuse", "crash", "unknown"]:
            seen[intent] = await error_of(agent.call(worker, intent))

        integers = [int(digits) for digits in awkward["integers"]]
        echo = await agent.call(worker, "echo", {**awkward, "integers": integers})
        seen["echo"] = {**echo, "integers": [str(integer) for integer in echo["integers"]]}

        reversed_ = await agent.call(worker, "reverse", files=["upload.bin"])
        await asyncio.to_thread(Path("download.bin").write_bytes, await reversed_.files[0].read())

        waiting = await agent.send(worker, "wait")
        async for progress in waiting:
            seen["note"] = progress.note
            await waiting.cancel()
        seen["canceled"] = await error_of(waiting.result())

        counting = await agent.send(worker, "count", {"separator": separator})
        seen["streamed"] = ""
        async for progress in counting:
            print("streaming")
            seen["streamed"] += progress.text
        seen["counted"] = await counting.result()
    return seen


if worker := os.environ.get("WORKER"):
    awkward = json.loads(Path("awkward.json").read_bytes())
    seen = asyncio.run(call(worker, awkward, os.environ["SEPARATOR"]))
    Path("seen.json").write_text(json.dumps(seen))
else:
    work()
