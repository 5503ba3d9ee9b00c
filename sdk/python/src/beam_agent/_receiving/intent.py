"""An intent as its recipient sees it."""

from contextlib import AbstractContextManager
from datetime import datetime
from functools import cached_property
from typing import Any

from .._account.account import Account
from .._protocol import exact_json
from .._protocol.delivery import Delivery, verify_delivery
from .._protocol.signing import Frame
from .._protocol.times import REPLAY_WINDOW, now, parse_time
from .._tracing import in_trace
from ..errors import BeamError, Failure
from ..files import File, files_in


class Intent:
    """An intent that was addressed to this agent, and has been verified.

    Attributes:
        intent: What is asked for.
        sender: The agent that asks: its address if it is at another directory or has named an
            address, else its Beam ID. Either can be called.
        on_behalf_of: The agent that has delegated this intent to the sender.
        signed: False if the sender proved itself to the directory instead of signing.
        sealed: Whether it came sealed. Its progress, files and result then go sealed too.
        nonce: Names the task. Mail can come more than once, always with the same nonce.
        deadline: When the directory stops waiting for the answer.
        traceparent: The sender's span, in W3C Trace Context. No signature covers it.
    """

    def __init__(self, account: Account, delivery: Delivery) -> None:
        self.intent = delivery.intent
        self.sender = delivery.sender
        self.on_behalf_of = delivery.on_behalf_of
        self.signed = delivery.is_signed
        self.sealed = delivery.seal is not None
        self.nonce = delivery.nonce
        self.deadline = delivery.deadline
        self.traceparent = delivery.traceparent
        self._account = account
        self._delivery = delivery

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.intent!r} from {self.sender}, nonce {self.nonce}>"

    @cached_property
    def payload(self) -> dict[str, Any]:
        """What the sender has sent, as `json.loads` would give it."""
        try:
            payload: dict[str, Any] = exact_json.plain(self._delivery.payload)
        except ValueError:
            message = "an integer in the payload has more digits than Python reads: send it as text"
            raise Failure("INVALID_PAYLOAD", message) from None
        return payload

    @cached_property
    def files(self) -> list[File]:
        """The files that the payload lists under `files`."""
        return files_in(self._account, self.payload)

    @property
    def sent_at(self) -> datetime:
        """When the sender made it, which for mail can be days ago."""
        return parse_time(self._delivery.timestamp)

    def in_trace(self) -> AbstractContextManager[None]:
        """A block whose spans and calls join the sender's trace. A handler runs in one already.

        Without OpenTelemetry, it does nothing.
        """
        return in_trace(self.traceparent)


def read_delivery(account: Account, message: Frame) -> Delivery:
    """Verifies a delivery, whether a socket, a poll or a webhook brought it."""
    try:
        delivery = verify_delivery(message, account.id, account.directory.public_key)
    except ValueError as error:
        raise BeamError("UNVERIFIED", f"an intent cannot be trusted: {error}") from None
    if abs((now() - delivery.delivered_at).total_seconds()) > REPLAY_WINDOW:
        raise BeamError(
            "UNVERIFIED",
            "an intent's time is over five minutes from this machine's: check its clock",
        )
    return delivery
