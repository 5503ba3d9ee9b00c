import asyncio

from beam_agent import Agent


async def main() -> None:
    async with Agent("concierge@harbor.beam.directory") as me:
        best, *_ = await me.find("someone to research a market")
        call = await me.send(best.beam_id, "research", {"question": "Who buys e-bikes?"})
        async for event in call:
            print(event.text, end="", flush=True)
        print(await call.result())


asyncio.run(main())
