"""The official A2A client. Each line on stdin resolves a card and makes one call."""

import asyncio
import json
import sys
from typing import Any

import httpx
from a2a import types
from a2a.client import (
    A2ACardResolver,
    AuthInterceptor,
    ClientCallContext,
    ClientConfig,
    CredentialService,
    create_client,
)
from a2a.utils.errors import A2AError
from google.protobuf.json_format import MessageToDict, ParseDict
from google.protobuf.message import Message


class OneKey(CredentialService):
    """Leaves it to the library to learn from the card how the key is sent."""

    def __init__(self, key: str | None) -> None:
        self.key = key

    async def get_credentials(self, scheme: str, context: ClientCallContext | None) -> str | None:
        return self.key


async def call(http: httpx.AsyncClient, order: dict[str, Any]) -> Message:
    card = await A2ACardResolver(http, order["url"]).get_agent_card()
    auth = AuthInterceptor(OneKey(order["key"]))
    client = await create_client(card, ClientConfig(httpx_client=http), [auth])
    params = order["params"]
    match order["method"]:
        case "SendMessage":
            replies = client.send_message(ParseDict(params, types.SendMessageRequest()))
            [reply] = [reply async for reply in replies]
            return reply
        case "GetTask":
            return await client.get_task(ParseDict(params, types.GetTaskRequest()))
        case "ListTasks":
            return await client.list_tasks(ParseDict(params, types.ListTasksRequest()))
        case "CancelTask":
            return await client.cancel_task(ParseDict(params, types.CancelTaskRequest()))
        case _:
            return card


async def obey(order: dict[str, Any]) -> dict[str, Any]:
    async with httpx.AsyncClient(timeout=None) as http:
        try:
            return MessageToDict(await call(http, order))
        except A2AError as error:
            return {"raised": type(error).__name__, "cause": str(error)}


for line in sys.stdin:
    print(json.dumps(asyncio.run(obey(json.loads(line)))), flush=True)
