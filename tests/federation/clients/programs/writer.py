"""An agent that writes a numbered line again and again, until there is a file `enough`.

Its arguments are its ID, and whether it is sealed. It takes the line from the payload, and answers
with the file that it was sent, reversed.
"""

import asyncio
import sys
from pathlib import Path
from typing import Any

from beam_agent import Agent, Task

# Together they are more than a result holds, so the whole text travels as a file too.
FEWEST_PIECES = 300

agent = Agent(sys.argv[1], sealed=sys.argv[2] == "true")


@agent.on("*")
async def write(task: Task) -> dict[str, Any]:
    print("writing for", task.sender)
    content = await task.files[0].read()
    await task.note(task.payload["note"])

    pieces = 0
    while not (enough := await asyncio.to_thread(Path("enough").exists)) or pieces < FEWEST_PIECES:
        await task.write(f"{pieces} {task.payload['line']}\n")
        print("wrote a piece")
        pieces += 1
        await asyncio.sleep(0 if enough else 0.05)
    return {"pieces": pieces, "files": [content[::-1]]}


async def main() -> None:
    async with agent:
        print("ready")
        await asyncio.Event().wait()


asyncio.run(main())
