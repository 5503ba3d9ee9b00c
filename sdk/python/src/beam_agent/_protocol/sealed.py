"""Sealed intents, reports and results: HPKE (RFC 9180), bound to the call that they belong to."""

from base64 import b64decode, b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from . import exact_json

SUITE = "X25519-HKDF-SHA256-AES-256-GCM"

_HPKE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_256_GCM)
_MEMBER = "$sealed"
_PROBE = X25519PrivateKey.generate()


class KeyPair:
    """An X25519 key, with both halves spelled as base64 of their 32 bytes."""

    def __init__(self, private: X25519PrivateKey) -> None:
        self.private = private
        self.public_key = b64encode(private.public_key().public_bytes_raw()).decode()

    @classmethod
    def generate(cls) -> "KeyPair":
        return cls(X25519PrivateKey.generate())

    @classmethod
    def parse(cls, text: str) -> "KeyPair":
        return cls(X25519PrivateKey.from_private_bytes(b64decode(text, validate=True)))

    def export(self) -> str:
        return b64encode(self.private.private_bytes_raw()).decode()


@dataclass(frozen=True, slots=True)
class Context:
    """The call that a sealed message belongs to, with both names as they were signed."""

    sender: str
    recipient: str
    intent: str
    nonce: str

    def info(self, *place: str | int) -> bytes:
        """`place` is the direction, and for progress also the run and the `seq`."""
        parts = ["beam-sealed-1", self.sender, self.recipient, self.intent, self.nonce, *place]
        return exact_json.encode(exact_json.AS_GIVEN.write(parts))


@dataclass(frozen=True, slots=True)
class ReplySeal:
    """What a recipient seals its answers with.

    Nobody else learns the reply key, so what opens with it comes from the recipient.
    """

    context: Context
    reply_key: str = field(repr=False)

    def result(self, outcome: Mapping[str, object]) -> dict[str, Any]:
        return {_MEMBER: {"data": _seal(outcome, self.reply_key, self.context.info("result"))}}

    def report(self, content: Mapping[str, object], run: str, seq: int) -> dict[str, Any]:
        info = self.context.info("progress", run, seq)
        return {_MEMBER: {"data": _seal(content, self.reply_key, info)}}


@dataclass(frozen=True, slots=True)
class CallKey:
    """A caller's key for one call. What it cannot open raises `ValueError`."""

    context: Context
    pair: KeyPair

    def seal_intent(self, payload: Mapping[str, object], encryption_key: str) -> dict[str, Any]:
        content = {"replyKey": self.pair.public_key, "payload": payload}
        data = _seal(content, encryption_key, self.context.info("intent"))
        return {_MEMBER: {"key": encryption_key, "data": data}}

    def open_result(self, payload: object) -> dict[str, Any]:
        return _open(payload, self.pair, self.context.info("result"))

    def open_report(self, data: object, run: str, seq: int) -> dict[str, Any]:
        return _open(data, self.pair, self.context.info("progress", run, seq))


def is_sealed(payload: object) -> bool:
    return isinstance(payload, dict) and len(payload) == 1 and _MEMBER in payload


def key_named_in(payload: Mapping[str, Any]) -> str | None:
    """The encryption key that an intent says it was sealed to."""
    match payload:
        case {"$sealed": {"key": str(key)}}:
            return key
    return None


def open_intent(
    payload: object, pair: KeyPair, context: Context
) -> tuple[dict[str, Any], ReplySeal]:
    """The true payload, and the seal of its answers. Raises `ValueError`."""
    match _open(payload, pair, context.info("intent")):
        case {"replyKey": str(reply_key), "payload": dict(content)}:
            check_usable(reply_key)
            return content, ReplySeal(context, reply_key)
    raise ValueError("it lacks a reply key or a payload")


def parse_public_key(text: str) -> X25519PublicKey:
    return X25519PublicKey.from_public_bytes(b64decode(text, validate=True))


def check_usable(public_key: str) -> None:
    """Raises `ValueError` for a key that nothing can be sealed to, such as one of zeros."""
    _PROBE.exchange(parse_public_key(public_key))


def _seal(content: Mapping[str, object], public_key: str, info: bytes) -> str:
    plaintext = exact_json.encode(exact_json.AS_GIVEN.write(content))
    return b64encode(_HPKE.encrypt(plaintext, parse_public_key(public_key), info)).decode()


def _open(sealed: object, pair: KeyPair, info: bytes) -> dict[str, Any]:
    match sealed:
        case {"$sealed": {"data": str(data)}} if is_sealed(sealed):
            ciphertext = b64decode(data, validate=True)
        case _:
            raise ValueError("it is not sealed")
    try:
        plaintext = _HPKE.decrypt(ciphertext, pair.private, info)
    except InvalidTag:
        raise ValueError("it was changed, or sealed for another call or key") from None
    try:
        content = exact_json.read(plaintext.decode())
        # No directory has seen this JSON, so its depth is checked here.
        exact_json.AS_GIVEN.write(content)
    except ValueError:
        # The parser's own error may quote the plaintext.
        content = None
    if not isinstance(content, dict):
        raise ValueError(f"it holds no JSON object of up to {exact_json.MAX_DEPTH} levels")
    return content
