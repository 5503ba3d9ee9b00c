"""The official MCP client over stdio. The first line on stdin starts a server; the rest ask it."""

import asyncio
import json
import sys
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.shared.exceptions import MCPError


async def obey(client: Client, order: dict[str, Any]) -> dict[str, Any]:
    try:
        if "tool" in order:
            result = await client.call_tool(order["tool"], order["arguments"])
        else:
            result = await client.list_tools()
    except MCPError as error:
        return {"code": error.code, "message": error.message}
    return result.model_dump(mode="json", by_alias=True)


async def main() -> None:
    start = json.loads(sys.stdin.readline())
    async with Client(StdioServerParameters(**start["server"]), mode=start["mode"]) as client:
        print("{}", flush=True)
        # The order `null` hangs up.
        while (order := json.loads(await asyncio.to_thread(sys.stdin.readline))) is not None:
            print(json.dumps(await obey(client, order)), flush=True)
    print("{}", flush=True)


asyncio.run(main())
