"""One agent finds another and calls it, live and by mail, with a streamed answer and files.

main_job.py [WORKER_URL CALLER_URL]
"""

import asyncio
import secrets
import sys

from beam_agent import Agent, Task

WORDS = ["It ", "is ", "reversed."]


async def main(worker_url: str | None = None, caller_url: str | None = None) -> None:
    org = f"job-{secrets.token_hex(4)}"
    worker = Agent(f"worker@{org}.beam.directory", url=worker_url, description="Reverses files")

    @worker.on("reverse")
    async def reverse(task: Task) -> dict[str, object]:
        for word in WORDS:
            await task.write(word)
        return {"files": [(await task.files[0].read())[::-1]]}

    async with worker, Agent(f"caller@{org}.beam.directory", url=caller_url) as caller:
        # Another node learns of the worker a moment later.
        while not (found := await caller.find("reverse a file", org=org, online=True)):  # noqa: ASYNC110
            await asyncio.sleep(0.2)

        for live in (False, True):
            content = secrets.token_bytes(5 << 20)
            call = await caller.send(found[0].beam_id, "reverse", files=[content], live=live)
            streamed = "".join([event.text async for event in call])
            result = await call.result()
            assert streamed == "".join(WORDS), streamed
            assert await result.files[0].read() == content[::-1]


asyncio.run(asyncio.wait_for(main(*sys.argv[1:]), 90))
