"""Stands in for a language model, so that research.py needs none. chat.py uses a real one."""

import asyncio
from collections.abc import AsyncIterator


async def model(question: str) -> AsyncIterator[str]:
    for word in f"You asked: {question} Three sources say that it is growing.".split():
        await asyncio.sleep(0.05)
        yield f"{word} "
