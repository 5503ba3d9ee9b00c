"""The official MCP client. Each line on stdin is one connection and one request."""

import asyncio
import json
import sys
from typing import Any

from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._httpx_utils import create_mcp_http_client
from orders import obey


async def connect_and_obey(order: dict[str, Any]) -> dict[str, Any]:
    async with (
        # What the library makes for itself, with its default time-outs.
        create_mcp_http_client(headers=order["headers"]) as http,
        Client(
            streamable_http_client(order["url"], http_client=http), mode=order["mode"]
        ) as client,
    ):
        return await obey(client, order)


for line in sys.stdin:
    # The order `null` only waits for the next notification or result.
    if (order := json.loads(line)) is not None:
        print(json.dumps(asyncio.run(connect_and_obey(order))), flush=True)
