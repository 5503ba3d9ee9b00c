"""Requests in an agent's name, proven by its signature or by a session token."""

import asyncio
import json
import time
import uuid
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from typing import Any

import httpx2

from .._directory.directory import Directory
from .._directory.http import Request
from .._directory.retry import is_transient
from .._directory.url import path
from .._protocol.signing import sign_sorted
from .._protocol.times import timestamp
from .._sealing.store import SealingStore
from ..errors import BeamError
from ..records import Scope
from .identity import Identity

# A token lasts an hour. It is replaced before that, so that no long upload is sent in vain.
_TOKEN_SECONDS = 50 * 60


class Account:
    identity: Identity
    """Set when the agent starts."""

    def __init__(
        self, beam_id: str, directory: Directory, sealing: SealingStore, *, is_sealed: bool
    ) -> None:
        self.id = beam_id
        self.address: str | None = None
        """As it was last seen in the agent's record."""
        self.sealing = sealing
        self.is_sealed = is_sealed
        self.directory = directory
        self.http = directory.http
        self.proving = asyncio.Lock()
        """Held to sign a proof, and by a key rotation, during which either key may count."""
        self._tokens: dict[Scope, tuple[str, float]] = {}

    def path(self, *segments: str) -> str:
        return path("agents", self.id, *segments)

    async def current_address(self) -> str | None:
        """An org can begin or cease to federate while its agents run."""
        if self.address is None:
            self.directory.recent.forget(self.id)
        try:
            record = await self.directory.recent.get(self.id)
            self.address = record.address if record else None
        except BeamError as error:
            if not (self.address and is_transient(error)):
                raise
        return self.address

    def sign_body(self, members: Mapping[str, object]) -> bytes:
        """A signed body that only this directory accepts."""
        self.http.check_open()
        body = {
            **members,
            "audience": self.directory.public_key,
            "beamId": self.id,
            "timestamp": timestamp(),
            # A directory accepts each text once, and two can be made in one millisecond.
            "nonce": str(uuid.uuid4()),
        }
        return sign_sorted(body, self.identity.key)

    async def json(
        self, request: Request, *, scope: Scope = "run", parse: Callable[[str], Any] = json.loads
    ) -> dict[str, Any]:
        async with self.stream(request, scope=scope) as response:
            return await self.http.read_object(response, parse)

    @asynccontextmanager
    async def stream(
        self, request: Request, *, scope: Scope = "run"
    ) -> AsyncIterator[httpx2.Response]:
        """Sends `request` with a session token, and again with a new one if that has ended."""
        async with AsyncExitStack() as stack:

            async def send(token: str) -> httpx2.Response:
                proven = replace(request, headers={**request.headers, "x-api-key": token})
                return await stack.enter_async_context(self.http.stream(proven))

            token = await self._token(scope)
            try:
                response = await send(token)
            except BeamError as error:
                if error.code != "UNAUTHORIZED":
                    raise
                response = await send(await self._token(scope, ended=token))
            yield response

    async def read_public(self, request: Request) -> dict[str, Any]:
        """Sends a request that anyone may, with a token, which shows a private org to its members.

        An agent that is given no token, as after its deletion, reads what everyone does.
        """
        try:
            return await self.json(request)
        except BeamError as error:
            if error.code not in ("UNAUTHORIZED", "FORBIDDEN", "NOT_FOUND"):
                raise
            return await self.http.json(request)

    async def pages(
        self, resource: str, member: str, **filters: object
    ) -> AsyncIterator[dict[str, Any]]:
        """Every entry of one of the agent's lists. An empty page need not be the last."""
        cursor = None
        while True:
            query = {**filters, "cursor": cursor, "limit": 100}
            page = await self.json(Request("GET", self.path(resource), query=query))
            for entry in page[member]:
                yield entry
            if not (cursor := page.get("nextCursor")):
                return

    async def _token(self, scope: Scope, *, ended: str | None = None) -> str:
        async with self.proving:
            token, good_until = self._tokens.get(scope, ("", 0))
            if token == ended or time.time() > good_until:
                body = self.sign_body({"action": "sessions.create", "scope": scope})
                session = await self.http.json(Request("POST", self.path("sessions"), body))
                token = session["token"]
                self._tokens[scope] = token, time.time() + _TOKEN_SECONDS
            return token
