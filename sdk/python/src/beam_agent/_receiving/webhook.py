"""Intents as HTTP requests, for an agent that is not always running."""

import hmac
import time
from base64 import b64decode, b64encode
from collections.abc import Mapping

from .._account.account import Account
from .._directory.http import Request
from .._protocol import exact_json
from .._protocol.delivery import Delivery
from .._protocol.times import REPLAY_WINDOW
from ..errors import BeamError
from .intake import Intake
from .intent import Intent, read_delivery


class Webhook:
    """Intents as HTTP requests, for an agent that is not always running."""

    def __init__(self, account: Account, intake: Intake) -> None:
        self._account = account
        self._intake = intake
        self._path = account.path("webhook")

    async def set(self, url: str) -> str:
        """Has intents posted to `url` while the agent has no socket, and returns their secret."""
        request = Request("PUT", self._path, {"url": url.strip()})
        return str((await self._account.json(request, scope="full"))["secret"])

    async def remove(self) -> None:
        """Stops that."""
        await self._account.json(Request("DELETE", self._path), scope="full")

    async def receive(self, body: bytes, headers: Mapping[str, str], secret: str) -> Intent | None:
        """The intent in a request, with the directory's signature and the sender's both checked.

        Respond with any 2xx, and answer the intent with `agent.inbox.answer`. A sealed one is
        opened. One that sealing rules out is answered with the reason, and gives `None`.
        """
        return await self._intake.take(self._verify(body, headers, secret))

    def read(self, body: bytes, headers: Mapping[str, str], secret: str) -> Intent:
        """The same as `receive` for an agent that is not sealed, which has nothing to wait for.

        Raises:
            Failure: The intent is sealed. Its sender is told so, and it needs no other answer.
        """
        delivery = self._verify(body, headers, secret)
        if self._account.is_sealed:
            raise BeamError(
                "SEALING_FAILED", "`webhook.read` cannot open intents: use `await webhook.receive`"
            )
        return self._intake.take_plain(delivery)

    def _verify(self, body: bytes, headers: Mapping[str, str], secret: str) -> Delivery:
        self._account.http.check_open()
        if not _is_signed(body, {name.lower(): text for name, text in headers.items()}, secret):
            raise BeamError(
                "UNVERIFIED",
                "the request was not signed with the webhook's secret in the last five minutes",
            )
        message = self._account.http.parse(body, exact_json.read)
        return read_delivery(self._account, message)


def _is_signed(body: bytes, headers: Mapping[str, str], secret: str) -> bool:
    """As Standard Webhooks prescribes."""
    sent_at = headers.get("webhook-timestamp", "")
    try:
        key = b64decode(secret.strip().removeprefix("whsec_"))
        signed = f"{headers.get('webhook-id')}.{sent_at}.".encode() + body
        is_recent = abs(time.time() - float(sent_at)) <= REPLAY_WINDOW
        signatures = headers.get("webhook-signature", "").encode().split()
    except ValueError:
        return False
    expected = b"v1," + b64encode(hmac.digest(key, signed, "sha256"))
    # An empty secret, as from a variable that is not set, would let anyone sign.
    return bool(key) and is_recent and any(hmac.compare_digest(it, expected) for it in signatures)
