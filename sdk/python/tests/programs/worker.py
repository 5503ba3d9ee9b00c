"""A member of a pool, whose handler writes its name and then waits until a file exists."""

import asyncio
import os
import sys
from pathlib import Path

from beam_agent import Agent

beam_id, name = sys.argv[1:]
agent = Agent(beam_id, shared=True, lease=5, concurrency=int(os.environ.get("CONCURRENCY", 64)))


@agent.on("work")
async def work(task):
    await task.write(f"{name} began. ")
    while not await asyncio.to_thread(Path(f"{name}.go").exists):  # noqa: ASYNC110
        await asyncio.sleep(0.02)
    await task.write(f"{name} ended.")


agent.run()
