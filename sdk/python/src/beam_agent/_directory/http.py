"""HTTP requests to one directory, with every way that they fail as a `BeamError`."""

import json
import logging
import re
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import httpx2

from .._protocol import exact_json
from .._version import __version__
from ..errors import BeamError
from .url import is_loopback
from .wire import without_none

USER_AGENT = f"beam-agent-python/{__version__}"
CONNECT_TIMEOUT = 10

_REPLY_TIMEOUT = 20
_MAX_REPLY_BYTES = 32 * 1024 * 1024

# Each task that is followed holds a connection. One idles for less time than a directory allows,
# so that none is reused as it closes.
_LIMITS = httpx2.Limits(max_connections=None, max_keepalive_connections=64, keepalive_expiry=20)


@dataclass(frozen=True, slots=True)
class Request:
    """A request that can be sent more than once."""

    method: str
    path: str
    body: Mapping[str, object] | bytes | AsyncIterable[bytes] | None = field(
        default=None, repr=False
    )
    query: Mapping[str, Any] = field(default_factory=dict, repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    wait: float = 0
    """The seconds for which the directory may be silent on purpose."""


Read = Callable[[Request], Awaitable[dict[str, Any]]]
"""Sends a request, with or without proof of who asks, and returns the reply."""


class Http:
    def __init__(self, url: str) -> None:
        self.url = url
        self.tls = httpx2.create_ssl_context() if url.startswith("https:") else None
        """For the socket too, so that both trust the same certificates."""
        self._client: httpx2.AsyncClient | None = None
        self._was_open = False

    def open(self) -> None:
        self._was_open = True
        self._client = httpx2.AsyncClient(
            headers={"user-agent": USER_AGENT, "accept-encoding": "identity"},
            limits=_LIMITS,
            verify=self.tls or True,
            # A proxy that the environment names cannot reach this machine's own ports.
            trust_env=not is_loopback(self.url),
        )

    async def close(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.aclose()

    def check_open(self) -> httpx2.AsyncClient:
        if self._client:
            return self._client
        if self._was_open:
            raise BeamError(
                "CLOSED", "the agent has been closed: use it inside `async with agent:`"
            )
        raise BeamError("NOT_STARTED", "the agent has not started: use `async with agent:`")

    async def json(
        self, request: Request, parse: Callable[[str], Any] = json.loads
    ) -> dict[str, Any]:
        async with self.stream(request) as response:
            return await self.read_object(response, parse)

    async def read_object(
        self, response: httpx2.Response, parse: Callable[[str], Any]
    ) -> dict[str, Any]:
        """The object that the directory replies with; an empty one if it has nothing to say."""
        return self.parse(await self._read(response) or b"{}", parse)

    @asynccontextmanager
    async def stream(self, request: Request) -> AsyncIterator[httpx2.Response]:
        """A successful response whose body is yet to be read."""
        body = request.body
        if isinstance(body, Mapping):
            body = exact_json.encode(exact_json.AS_GIVEN.write(body))
        try:
            async with self.check_open().stream(
                request.method,
                self.url + request.path,
                params=without_none(request.query) or None,
                headers={"content-type": "application/json", **request.headers},
                content=body,
                timeout=httpx2.Timeout(_REPLY_TIMEOUT + request.wait, connect=CONNECT_TIMEOUT),
            ) as response:
                if not response.is_success:
                    status, headers = response.status_code, response.headers
                    raise self.refusal(status, headers, await self._read(response))
                yield response
        except (httpx2.RequestError, httpx2.InvalidURL) as error:
            self.check_open()
            raise self.unreachable(error) from error

    def parse(self, text: str | bytes, parse: Callable[[str], Any]) -> dict[str, Any]:
        with suppress(ValueError):
            reply = parse(text if isinstance(text, str) else text.decode())
            if isinstance(reply, dict):
                return reply
        raise self.not_a_directory("its reply is no JSON object")

    def refusal(
        self, status: int, headers: Mapping[str, str], body: bytes | bytearray
    ) -> BeamError:
        seconds = headers.get("retry-after", "")
        retry_after = int(seconds) if seconds.isdecimal() else None
        with suppress(ValueError):
            match json.loads(body):
                case {"errorCode": str(code), "error": str(message)}:
                    return BeamError(code, message, retry_after)
        # A foreign body is not quoted: error pages like to repeat the request's headers.
        answer = f"it answers with status {status}"
        # A proxy says these when the directory behind it is down or busy.
        if status in (429, 502, 503, 504):
            return self.unreachable(answer)
        if status == 413:
            return BeamError("TOO_LARGE", f"a proxy at {self.url} takes no body this large")
        return self.not_a_directory("it redirects" if status < 400 else answer)

    def unreachable(self, why: object) -> BeamError:
        return BeamError(
            "UNREACHABLE",
            f"cannot reach the directory at {self.url} ({str(why) or type(why).__name__}): "
            "start it with `beam-directory serve`, or set `url` or BEAM_URL to where it runs",
        )

    def not_a_directory(self, why: str) -> BeamError:
        return BeamError(
            "NOT_A_DIRECTORY",
            f"{self.url} is not a Beam directory ({why}): "
            "set `url` or BEAM_URL to the directory's URL",
        )

    async def _read(self, response: httpx2.Response) -> bytes:
        body = bytearray()
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > _MAX_REPLY_BYTES:
                raise self.not_a_directory("its reply is larger than any that one gives")
        return bytes(body)


def _hide_file_tokens(record: logging.LogRecord) -> bool:
    """The HTTP library logs each URL at INFO, and that of a file holds the file's secret."""
    message, hidden = re.subn(r"(/files/[\w-]+\?token=)\S+", r"\1…", record.getMessage())
    if hidden:
        record.msg, record.args = message, ()
    return True


logging.getLogger("httpx2").addFilter(_hide_file_tokens)
