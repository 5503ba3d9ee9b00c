"""Checking what a directory hands to a recipient."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from . import exact_json, signing
from .signing import Frame
from .times import parse_time

_HEADER = ("intent", "from", "to", "nonce", "timestamp")


@dataclass(slots=True)
class Delivery:
    """An intent whose signatures hold. Its payload still has its numbers as written."""

    nonce: str
    intent: str
    sender: str
    sender_key: str
    is_signed: bool
    on_behalf_of: str | None
    payload: dict[str, Any]
    timestamp: str
    delivered_at: datetime
    deadline: datetime | None
    traceparent: str | None
    """Comes beside the frame, so no signature covers it."""


def verify_delivery(message: Frame, recipient: str, directory_key: str) -> Delivery:
    """Raises `ValueError` unless `message` is an intent for `recipient`, as its sender made it."""
    delivered, sender_key = _frame_and_key(message)
    frame = delivered
    if "original" in message:
        frame, sender_key = _frame_and_key(message["original"])
        _check_attestation(delivered, frame, directory_key)

    # A sender may show the directory an API key in place of signing, which is then attested.
    is_signed = frame is delivered or frame.get("signature") is not None
    if is_signed and not signing.is_signed_intent(frame, sender_key):
        raise ValueError("the sender's signature does not verify")
    if _tidy(frame["to"]) != recipient:
        raise ValueError("it is meant for another agent")

    source, deadline = frame.get("onBehalfOf"), message.get("deadline")
    traceparent = message.get("traceparent")
    return Delivery(
        nonce=frame["nonce"],
        intent=frame["intent"],
        sender=_tidy(frame["from"]),
        sender_key=sender_key,
        is_signed=is_signed,
        on_behalf_of=_tidy(source) if isinstance(source, str) else None,
        payload=signing.payload_of(frame),
        timestamp=frame["timestamp"],
        delivered_at=parse_time(delivered["timestamp"]),
        deadline=parse_time(deadline) if isinstance(deadline, str) else None,
        traceparent=traceparent if isinstance(traceparent, str) else None,
    )


def _frame_and_key(holder: Any) -> tuple[Frame, str]:
    if not isinstance(holder, dict):
        raise ValueError("it is no object")
    frame, key = holder.get("frame"), holder.get("senderPublicKey")
    if not isinstance(frame, dict) or not isinstance(key, str):
        raise ValueError("it lacks a frame or a sender's key")
    if frame.get("v", "1") != "1" or not all(isinstance(frame.get(name), str) for name in _HEADER):
        raise ValueError("its frame is no intent of version 1")
    return frame, key


def _check_attestation(attested: Frame, original: Frame, directory_key: str) -> None:
    if not signing.is_attested(attested, directory_key):
        raise ValueError("the directory's signature does not verify")
    expected = {
        **original,
        "from": _tidy(original["from"]),
        "to": _tidy(original["to"]),
        "timestamp": attested["timestamp"],
    }
    spelling = exact_json.AS_GIVEN
    if signing.ordered_text(attested, spelling) != signing.ordered_text(expected, spelling):
        raise ValueError("its original differs from the attested frame")


def _tidy(beam_id: str) -> str:
    return beam_id.strip().lower()
