"""The texts that a signature may cover, and the search for the one that it does."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from . import exact_json
from .exact_json import Spelling
from .keys import PrivateKey, verifies

Frame = Mapping[str, Any]

_ORDERED = (exact_json.JAVASCRIPT, exact_json.AS_GIVEN_ASCII, exact_json.AS_GIVEN)
_SORTED = (
    exact_json.JAVASCRIPT_SORTED,
    exact_json.PYTHON_SORTED,
    exact_json.PYTHON_SORTED_INTEGERS,
    exact_json.PYTHON_SORTED_RAW,
)


def payload_of(intent: Frame) -> dict[str, Any]:
    """The payload of an intent, which the published Python client calls `params`."""
    match [intent[name] for name in ("payload", "params") if name in intent]:
        case [dict() as payload]:
            return payload
    raise ValueError("an intent has one payload, which is an object")


def ordered_text(intent: Frame, spelling: Spelling) -> bytes:
    """The ordered form, which covers the fixed members of an intent and no others."""
    write = spelling.write
    return exact_json.encode(
        f'{{"type":"intent","from":{write(intent["from"])},"to":{write(intent["to"])}'
        f',"intent":{write(intent["intent"])},"payload":{write(payload_of(intent))}'
        f',"timestamp":{write(intent["timestamp"])},"nonce":{write(intent["nonce"])}}}'
    )


def sign_ordered(intent: Frame, key: PrivateKey) -> bytes:
    """`intent` with its signature, as it goes on the wire."""
    text = _unsigned_text(intent, exact_json.AS_GIVEN)
    return _with_signature(text, key.sign(ordered_text(intent, exact_json.JAVASCRIPT)))


def sign_sorted(frame: Frame, key: PrivateKey) -> bytes:
    """`frame` with its signature, as it goes on the wire: with its keys in their own order."""
    text = _unsigned_text(frame, exact_json.AS_GIVEN)
    return _with_signature(text, key.sign(_unsigned_text(frame, exact_json.JAVASCRIPT_SORTED)))


def is_signed_sorted(frame: Frame, public_key: str) -> bool:
    """Whether the key signed any spelling of the sorted form."""
    return _covers_any(frame, _sorted_texts(frame), public_key)


def is_signed_intent(intent: Frame, public_key: str) -> bool:
    """Whether the key signed `intent`, in any form that covers all that a recipient reads."""
    ordered = (ordered_text(intent, spelling) for spelling in _ORDERED)
    if intent.get("onBehalfOf") is not None:
        return is_signed_sorted(intent, public_key)
    if "params" in intent:
        return _covers_any(intent, chain(_sorted_texts(intent), ordered), public_key)
    return _covers_any(intent, chain(ordered, _sorted_texts(intent)), public_key)


def is_attested(intent: Frame, directory_key: str) -> bool:
    """Whether the directory signed `intent`, which it does as JavaScript would rebuild it."""
    text = ordered_text(intent, exact_json.JAVASCRIPT_REBUILT)
    return _covers_any(intent, [text], directory_key)


def _unsigned_text(frame: Frame, spelling: Spelling) -> bytes:
    members = dict(frame)
    members.pop("signature", None)
    return exact_json.encode(spelling.write(members))


def _with_signature(text: bytes, signature: str) -> bytes:
    return b'%b,"signature":"%b"}' % (text[:-1], signature.encode())


def _sorted_texts(frame: Frame) -> Iterator[bytes]:
    """The sorted form covers everything but the signature."""
    return (_unsigned_text(frame, spelling) for spelling in _SORTED)


def _covers_any(frame: Frame, texts: Iterable[bytes], public_key: str) -> bool:
    signature = frame.get("signature")
    if not isinstance(signature, str):
        return False
    # For plain ASCII most spellings coincide, and each distinct text is checked once.
    refuted = set()
    for text in texts:
        if text not in refuted and verifies(public_key, text, signature):
            return True
        refuted.add(text)
    return False
