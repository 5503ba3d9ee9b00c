"""The official MCP client. Each line on stdin is one connection and one request."""

import asyncio
import json
import sys
from typing import Any

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import MCPError


async def obey(order: dict[str, Any]) -> dict[str, Any]:
    async with (
        httpx2.AsyncClient(headers=order["headers"], timeout=None) as http,
        Client(
            streamable_http_client(order["url"], http_client=http), mode=order["mode"]
        ) as client,
    ):
        try:
            if "tool" in order:
                # The library checks the result against the tool's output schema.
                result = await client.call_tool(order["tool"], order["arguments"])
            else:
                result = await client.list_tools()
        except MCPError as error:
            return {"code": error.code, "message": error.message}
        return result.model_dump(mode="json", by_alias=True)


for line in sys.stdin:
    print(json.dumps(asyncio.run(obey(json.loads(line)))), flush=True)
