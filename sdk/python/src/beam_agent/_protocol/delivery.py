"""Checking what a directory hands to a recipient."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from . import exact_json, names, signing
from .sealed import Context, ReplySeal
from .signing import Frame
from .times import parse_time

_HEADER = ("intent", "from", "to", "nonce", "timestamp")


@dataclass(slots=True)
class Delivery:
    """An intent whose signatures hold. Its payload still has its numbers as written."""

    nonce: str
    intent: str
    sender: str
    """Its address, if that was named or it is at another directory. Else its Beam ID."""
    is_remote: bool
    sender_key: str
    is_signed: bool
    on_behalf_of: str | None
    payload: dict[str, Any]
    timestamp: str
    delivered_at: datetime
    deadline: datetime | None
    traceparent: str | None
    """Comes beside the frame, so no signature covers it."""
    context: Context
    seal: ReplySeal | None = None
    """Set once a sealed payload has been opened."""


def verify_delivery(message: Frame, recipient: str, directory_key: str) -> Delivery:
    """Raises `ValueError` unless `message` is an intent for `recipient`, as its sender made it."""
    delivered, sender_key = _frame_and_key(message)
    frame = delivered
    if "original" in message:
        frame, sender_key = _frame_and_key(message["original"])
        _check_attestation(delivered, frame, directory_key)

    sender = names.tidy(frame["from"])
    if not names.is_beam_id(sender):
        raise ValueError("its sender has no Beam ID")
    if names.tidy(frame["to"]) != recipient:
        raise ValueError("it is meant for another agent")
    is_remote = False
    if "remote" in message:
        if frame is delivered:
            raise ValueError("it names an address that the directory has not attested")
        original, is_remote = frame, names.true_name(sender) != sender
        frame, sender_key = _frame_and_key(message["remote"])
        sender = _check_addressed(frame, message["remote"].get("address"), original)
        if is_remote and frame.get("onBehalfOf") is not None:
            raise ValueError("a sender at another directory cannot write on behalf of anyone")

    # A sender may show the directory an API key in place of signing, which is then attested.
    is_signed = frame is delivered or frame.get("signature") is not None
    if is_signed and not signing.is_signed_intent(frame, sender_key):
        raise ValueError("the sender's signature does not verify")

    source, deadline = frame.get("onBehalfOf"), message.get("deadline")
    traceparent = message.get("traceparent")
    return Delivery(
        nonce=frame["nonce"],
        intent=frame["intent"],
        sender=sender,
        is_remote=is_remote,
        sender_key=sender_key,
        is_signed=is_signed,
        on_behalf_of=names.tidy(source) if isinstance(source, str) else None,
        payload=signing.payload_of(frame),
        timestamp=frame["timestamp"],
        delivered_at=parse_time(delivered["timestamp"]),
        deadline=parse_time(deadline) if isinstance(deadline, str) else None,
        traceparent=traceparent if isinstance(traceparent, str) else None,
        context=Context(frame["from"], frame["to"], frame["intent"], frame["nonce"]),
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
        "from": names.tidy(original["from"]),
        "to": names.tidy(original["to"]),
        "timestamp": attested["timestamp"],
    }
    spelling = exact_json.AS_GIVEN
    if signing.ordered_text(attested, spelling) != signing.ordered_text(expected, spelling):
        raise ValueError("its original differs from the attested frame")


def _check_addressed(frame: Frame, address: object, original: Frame) -> str:
    """The sender's name, if its own `frame` says what `original` does in Beam IDs."""
    if any(frame[name] != original[name] for name in ("intent", "nonce", "timestamp")) or (
        signing.payload_of(frame) != signing.payload_of(original)
    ):
        raise ValueError("its sender's frame differs from the attested one")
    if names.agent_of(names.tidy(frame["to"])) != names.agent_of(names.tidy(original["to"])):
        raise ValueError("it is meant for another agent")

    sender = names.tidy(address) if isinstance(address, str) else ""
    signed, attested = names.tidy(frame["from"]), names.tidy(original["from"])
    is_senders = signed == sender or names.can_mean(signed, sender)
    # A stand-in tells its address, while any other ID may belong to any domain.
    is_attested = names.true_name(attested) in (attested, sender)
    if not (is_senders and is_attested and names.can_mean(attested, sender)):
        raise ValueError("its sender's names do not agree")
    return sender
