"""An agent's own encryption keys: the newest, and those that waiting mail may be sealed to."""

from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise
from typing import Any

from .._protocol.key_proofs import EncryptionKey
from .._protocol.sealed import KeyPair
from .._protocol.times import now, parse_time, timestamp, write_time
from .folder import Folder

_FILE = "keys.json"


@dataclass(frozen=True, slots=True)
class _Key:
    pair: KeyPair
    created_at: str

    @property
    def public(self) -> EncryptionKey:
        return EncryptionKey(self.pair.public_key, self.created_at)


class Keyring:
    def __init__(self, folder: Folder, keep_days: float) -> None:
        self._folder = folder
        self._keep = timedelta(days=keep_days)
        self._keys: list[_Key] = []

    def newest(self) -> EncryptionKey | None:
        keys = self._load()
        return keys[0].public if keys else None

    def prepare(self) -> EncryptionKey:
        """The newest key, which is made if there is none. Keys that are past their time go."""
        while not (keys := self._load()):
            # Workers that start together all get the key of the first.
            self._save([_Key(KeyPair.generate(), timestamp())], replace=False)
        if len(kept := self._unexpired(keys)) < len(keys):
            self._save(kept, replace=True)
        return keys[0].public

    def add(self) -> EncryptionKey:
        """Makes a key that is dated after all others, even if the clock has been set back."""
        keys = self._load()
        times = [now(), *(key.public.time + timedelta(milliseconds=1) for key in keys)]
        key = _Key(KeyPair.generate(), write_time(max(times)))
        self._save(self._unexpired([key, *keys]), replace=True)
        return key.public

    def find(self, public_key: str | None) -> KeyPair | None:
        """Looks in the folder for a key that it does not know: another process may have made it."""
        if all(key.pair.public_key != public_key for key in self._keys):
            self._load()
        return next((key.pair for key in self._keys if key.pair.public_key == public_key), None)

    def _unexpired(self, keys: list[_Key]) -> list[_Key]:
        since = now() - self._keep
        return [keys[0], *(old for new, old in pairwise(keys) if new.public.time > since)]

    def _load(self) -> list[_Key]:
        self._keys = self._folder.read(_FILE, _parse) or []
        return self._keys

    def _save(self, keys: list[_Key], *, replace: bool) -> None:
        entries = [{"privateKey": key.pair.export(), "createdAt": key.created_at} for key in keys]
        self._folder.write(_FILE, {"keys": entries}, replace=replace)
        self._load()


def _parse(members: Any) -> list[_Key]:
    keys = [_Key(KeyPair.parse(key["privateKey"]), key["createdAt"]) for key in members["keys"]]
    if not keys:
        raise ValueError("it has no key")
    for key in keys:
        parse_time(key.created_at)
    return keys
