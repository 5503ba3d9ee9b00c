"""Leaves mail for an agent that is away, and in a later run has it answered.

mail.py leave | collect
"""

import asyncio
import json
import os
import secrets
import sys
from pathlib import Path
from urllib.request import urlopen

from beam_agent import Agent, Task

RECEIPT = Path("receipt.json")


def directory_key() -> str:
    with urlopen(f"{os.environ['BEAM_URL']}/.well-known/beam-directory.json") as reply:
        return str(json.load(reply)["publicKey"])


async def leave(org: str) -> dict[str, str]:
    """Returns the text of each letter by its nonce."""
    async with Agent(f"away@{org}") as away, Agent(f"sender@{org}") as sender:
        texts = [secrets.token_hex() for _ in range(10)]
        return {(await sender.send(away.id, "read", {"text": text})).nonce: text for text in texts}


async def collect(org: str, letters: dict[str, str]) -> None:
    away = Agent(f"away@{org}")

    @away.on("read")
    async def read(task: Task) -> dict[str, object]:
        return {"read": task.payload["text"]}

    async with away, Agent(f"sender@{org}") as sender:
        answers = {nonce: (await sender.follow(nonce).result())["read"] for nonce in letters}
    assert answers == letters, answers


if sys.argv[1] == "leave":
    org = f"mail-{secrets.token_hex(4)}.beam.directory"
    RECEIPT.write_text(json.dumps([directory_key(), org, asyncio.run(leave(org))]))
else:
    key, org, letters = json.loads(RECEIPT.read_text())
    assert directory_key() == key, "the directory has another key"
    asyncio.run(asyncio.wait_for(collect(org, letters), 90))
