"""What an identity key signs about other keys: an encryption key, and its own successor."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from . import exact_json, keys, names, sealed
from .times import parse_time


@dataclass(frozen=True, slots=True)
class EncryptionKey:
    public_key: str
    created_at: str
    """As it was signed."""

    @property
    def time(self) -> datetime:
        return parse_time(self.created_at)

    def signed_text(self, agent: str) -> bytes:
        parts = ["beam-encryption-key-1", agent, sealed.SUITE, self.public_key, self.created_at]
        return exact_json.encode(exact_json.AS_GIVEN.write(parts))

    def sign(self, agent: str, identity: keys.PrivateKey) -> dict[str, str]:
        """The key as an agent's record has it."""
        return {
            "agent": agent,
            "suite": sealed.SUITE,
            "publicKey": self.public_key,
            "createdAt": self.created_at,
            "signature": identity.sign(self.signed_text(agent)),
        }


@dataclass(frozen=True, slots=True)
class OfferedKey:
    """An encryption key from a record, whose signature is yet to be checked."""

    key: EncryptionKey
    agent: str
    signature: str

    @classmethod
    def read(cls, members: object, name: str) -> "OfferedKey":
        """Raises `ValueError` unless it is well formed, and meant for the agent `name`."""
        match members:
            case {
                "agent": str(agent),
                "suite": sealed.SUITE,
                "publicKey": str(public_key),
                "createdAt": str(created_at),
                "signature": str(signature),
            }:
                if not names.can_mean(agent, name):
                    raise ValueError("its encryption key is another agent's")
                with suppress(ValueError):
                    sealed.parse_public_key(public_key)
                    parse_time(created_at)
                    return cls(EncryptionKey(public_key, created_at), agent, signature)
        raise ValueError(f"its encryption key is no key of {sealed.SUITE}")

    def is_signed_by_any(self, identity_keys: Iterable[str]) -> bool:
        text = self.key.signed_text(self.agent)
        return any(_verifies(key, text, self.signature) for key in identity_keys)


def successor_of(identity_key: str, proof: Any, name: str) -> str | None:
    """The key to which `identity_key` has handed the agent `name`, if `proof` shows that."""
    match proof:
        case {"text": str(text), "signature": str(signature)}:
            if not _verifies(identity_key, exact_json.encode(text), signature):
                return None
        case _:
            return None
    with suppress(ValueError):
        match exact_json.read(text):
            case {"action": "keys.rotate", "beamId": str(agent), "newPublicKey": str(new_key)}:
                if names.can_mean(names.tidy(agent), name):
                    return keys.parse_public_key(new_key)
    return None


def _verifies(identity_key: str, text: bytes, signature: str) -> bool:
    try:
        return keys.verifies(identity_key, text, signature)
    except ValueError:
        return False
