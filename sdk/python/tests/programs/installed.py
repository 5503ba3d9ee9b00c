"""Streams from itself to itself, and says where the package came from."""

import asyncio
import sys
from importlib.resources import files

from beam_agent import Agent

agent = Agent(sys.argv[1])


@agent.on("work")
async def work(task):
    await task.write(await task.files[0].text())


async def main():
    async with agent:
        async for event in await agent.send(agent.id, "work", files=[b"It works"]):
            print(event.text)
    marker = files("beam_agent") / "py.typed"
    print(marker.is_file() and marker)


asyncio.run(main())
