"""One peer's pin, and the changes to it that its own signatures allow."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from .._protocol.key_proofs import EncryptionKey, OfferedKey, successor_of
from .._protocol.keys import parse_public_key
from .._protocol.times import now, parse_time, timestamp
from ..records import KeyRecord

History = Sequence[KeyRecord]

# For how long, and how many, former keys still count: mail that they signed may be waiting.
_FORMER_KEY_LIFETIME = timedelta(days=30)
_MAX_FORMER_KEYS = 16


@dataclass(frozen=True, slots=True)
class Pin:
    """Each method that judges a change raises `ValueError` with the reason against it."""

    name: str
    identity_key: str
    encryption_key: EncryptionKey | None = None
    former_keys: tuple[tuple[str, str], ...] = ()
    """The identity keys that it has followed rotations from, with the time of that.

    A key history cannot take their place. Only the old key signs a rotation, so anyone can make up
    a key that has rotated to the pinned one.
    """

    @classmethod
    def first(
        cls, name: str, identity_key: str, offered: OfferedKey | None, history: History
    ) -> "Pin":
        """First contact takes the directory's word for the identity keys."""
        former = [key.public_key for key in history if key.status != "revoked"]
        if offered and not offered.is_signed_by_any([identity_key, *former]):
            raise ValueError("it has not signed the encryption key in its record")
        return cls(name, identity_key, offered.key if offered else None)

    def after_record(
        self, identity_key: str, offered: OfferedKey | None, history: History
    ) -> "Pin":
        pin, known = self._rotated_to(identity_key, history), self.encryption_key
        if offered is None:
            raise ValueError("its encryption key is missing")
        if offered.key == known:
            return pin
        signers = set(pin._signers(history))
        if known:
            # A key that was left behind earlier may have leaked, so it replaces no encryption key.
            signers -= {key for key, _ in self.former_keys} - {pin.identity_key}
        if not offered.is_signed_by_any(signers):
            raise ValueError("its encryption key is not signed by the pinned identity key")
        if known and offered.key.time <= known.time:
            raise ValueError("its encryption key is older than the pinned one")
        return replace(pin, encryption_key=offered.key)

    def after_intent(self, identity_key: str, history: History) -> "Pin":
        if identity_key in self._signers(history):
            return self
        return self._rotated_to(identity_key, history)

    def to_json(self) -> dict[str, Any]:
        members: dict[str, Any] = {"name": self.name, "identityKey": self.identity_key}
        if key := self.encryption_key:
            members["encryptionKey"] = {"publicKey": key.public_key, "createdAt": key.created_at}
        if former := self.former_keys:
            members["formerKeys"] = [{"publicKey": key, "replacedAt": at} for key, at in former]
        return members

    @classmethod
    def from_json(cls, members: Any) -> "Pin":
        former = tuple((it["publicKey"], it["replacedAt"]) for it in members.get("formerKeys", []))
        for _, replaced_at in former:
            parse_time(replaced_at)
        encryption_key = None
        if key := members.get("encryptionKey"):
            encryption_key = EncryptionKey(key["publicKey"], key["createdAt"])
            parse_time(encryption_key.created_at)
        return cls(
            members["name"], parse_public_key(members["identityKey"]), encryption_key, former
        )

    def _signers(self, history: History) -> list[str]:
        rotated = {key.public_key for key in history if key.status == "rotated"}
        since = now() - _FORMER_KEY_LIFETIME
        former = (key for key, at in self.former_keys if key in rotated and parse_time(at) > since)
        return [self.identity_key, *former]

    def _rotated_to(self, identity_key: str, history: History) -> "Pin":
        proofs = {key.public_key: key.successor for key in history}
        current, former = self.identity_key, self.former_keys
        while current != identity_key:
            # Each proof is used once, so rotations that go in a circle end too.
            successor = successor_of(current, proofs.pop(current, None), self.name)
            if successor is None:
                raise ValueError("its identity key is not one that the pinned key has signed for")
            current, former = successor, ((current, timestamp()), *former)
        return replace(self, identity_key=current, former_keys=former[:_MAX_FORMER_KEYS])
