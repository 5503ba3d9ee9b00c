"""The official A2A client for Python. Each line on stdin is an order, and gets one line back.

An order resolves a card and makes one call. A streaming call gives its first event, and the order
`next` gives each further one, and then null.
"""

import asyncio
import json
import sys
from collections.abc import AsyncIterator
from typing import Any

import httpx
import jwt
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
from a2a.utils.signing import SignatureVerificationError, create_signature_verifier
from google.protobuf.json_format import MessageToDict, ParseDict
from google.protobuf.message import Message

CALLS = {
    "GetTask": ("get_task", types.GetTaskRequest),
    "ListTasks": ("list_tasks", types.ListTasksRequest),
    "CancelTask": ("cancel_task", types.CancelTaskRequest),
    "CreateTaskPushNotificationConfig": (
        "create_task_push_notification_config",
        types.TaskPushNotificationConfig,
    ),
    "GetTaskPushNotificationConfig": (
        "get_task_push_notification_config",
        types.GetTaskPushNotificationConfigRequest,
    ),
    "ListTaskPushNotificationConfigs": (
        "list_task_push_notification_configs",
        types.ListTaskPushNotificationConfigsRequest,
    ),
    "DeleteTaskPushNotificationConfig": (
        "delete_task_push_notification_config",
        types.DeleteTaskPushNotificationConfigRequest,
    ),
}


class OneKey(CredentialService):
    """Leaves it to the library to learn from the card how the key is sent."""

    def __init__(self, key: str | None) -> None:
        self.key = key

    async def get_credentials(self, scheme: str, context: ClientCallContext | None) -> str | None:
        return self.key


class Puppet:
    def __init__(self, http: httpx.AsyncClient) -> None:
        self.http = http
        self.stream: AsyncIterator[Message] | None = None

    async def obey(self, order: dict[str, Any]) -> dict[str, Any] | None:
        try:
            reply = await self.call(order["url"], order["key"], order["method"], order["params"])
        except (A2AError, SignatureVerificationError) as error:
            return {"raised": type(error).__name__, "cause": str(error)}
        return None if reply is None else MessageToDict(reply)

    async def call(self, url: str, key: str, method: str, params: dict[str, Any]) -> Message | None:
        if method == "next":
            return await anext(self.stream, None)
        if method == "verify":
            keys = jwt.PyJWKSet.from_dict(params["keys"])
            verify = create_signature_verifier(lambda kid, _: keys[kid], ["EdDSA"])
            return verify(ParseDict(params["card"], types.AgentCard()))

        card = await A2ACardResolver(self.http, url).get_agent_card()
        config = ClientConfig(httpx_client=self.http, streaming=method != "SendMessage")
        client = await create_client(card, config, [AuthInterceptor(OneKey(key))])
        match method:
            case "card":
                return card
            case "SendMessage":
                replies = client.send_message(ParseDict(params, types.SendMessageRequest()))
                [reply] = [reply async for reply in replies]
                return reply
            case "SendStreamingMessage":
                self.stream = client.send_message(ParseDict(params, types.SendMessageRequest()))
                return await anext(self.stream)
            case "SubscribeToTask":
                self.stream = client.subscribe(ParseDict(params, types.SubscribeToTaskRequest()))
                return await anext(self.stream)
            case _:
                name, request = CALLS[method]
                return await getattr(client, name)(ParseDict(params, request()))


async def main() -> None:
    # A connection is not kept, since a test may restart the directory between two orders.
    limits = httpx.Limits(max_keepalive_connections=0)
    async with httpx.AsyncClient(timeout=None, limits=limits) as http:
        puppet = Puppet(http)
        while line := await asyncio.to_thread(sys.stdin.readline):
            print(json.dumps(await puppet.obey(json.loads(line))), flush=True)


asyncio.run(main())
