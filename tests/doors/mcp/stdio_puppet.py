"""The official MCP client over stdio. The first line on stdin starts a server; the rest ask it."""

import asyncio
import json
import sys

from mcp import Client, StdioServerParameters
from orders import obey


async def main() -> None:
    start = json.loads(sys.stdin.readline())
    async with Client(StdioServerParameters(**start["server"]), mode=start["mode"]) as client:
        print("{}", flush=True)
        # The order `null` hangs up.
        while (order := json.loads(await asyncio.to_thread(sys.stdin.readline))) is not None:
            print(json.dumps(await obey(client, order)), flush=True)
    print("{}", flush=True)


asyncio.run(main())
