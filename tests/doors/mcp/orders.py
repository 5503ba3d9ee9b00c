"""What both puppets do with an order, whatever their transport."""

import json
from typing import Any

from mcp import Client
from mcp.shared.exceptions import MCPError


async def tell(progress: float, total: float | None, message: str | None) -> None:
    print(json.dumps({"progress": progress, "message": message}), flush=True)


async def obey(client: Client, order: dict[str, Any]) -> dict[str, Any]:
    try:
        if "tool" in order:
            # The library checks the result against the tool's output schema.
            result = await client.call_tool(
                order["tool"],
                order["arguments"],
                progress_callback=tell if order.get("progress") else None,
            )
        else:
            result = await client.list_tools()
    except MCPError as error:
        return {"code": error.code, "message": error.message}
    return result.model_dump(mode="json", by_alias=True)
