"""The Python SDK's responder: answers `repeat` with its payload, as the ID in its argument."""

import asyncio
import sys

from beam_agent import Agent, Answer, Task

agent = Agent(sys.argv[1])


@agent.on("repeat")
async def repeat(task: Task) -> Answer:
    return task.payload


async def main() -> None:
    await agent.start()
    print("ready", flush=True)
    await agent.serve()


asyncio.run(main())
