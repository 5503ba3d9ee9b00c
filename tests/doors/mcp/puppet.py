"""The official MCP client. Each line on stdin is one connection and one request."""

import asyncio
import json
import sys
from typing import Any

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from orders import obey


async def connect_and_obey(order: dict[str, Any]) -> dict[str, Any]:
    async with (
        httpx2.AsyncClient(headers=order["headers"], timeout=None) as http,
        Client(
            streamable_http_client(order["url"], http_client=http), mode=order["mode"]
        ) as client,
    ):
        return await obey(client, order)


for line in sys.stdin:
    print(json.dumps(asyncio.run(connect_and_obey(json.loads(line)))), flush=True)
