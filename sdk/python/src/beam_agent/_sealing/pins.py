"""Holding peers to the keys that they had at first contact."""

import logging
from collections.abc import Callable
from contextlib import suppress

from .._directory.directory import Directory
from .._protocol.key_proofs import EncryptionKey, OfferedKey
from .._protocol.keys import parse_public_key
from .._protocol.names import true_name
from .._protocol.sealed import check_usable
from ..errors import BeamError
from ..records import AgentRecord
from .folder import Folder, entry_name
from .pin import History, Pin

logger = logging.getLogger(__name__)

_SECTION = "peers"
# Anyone may write to an agent. No pin makes way for a new one, or a flood would wipe them all.
_MAX_PINNED_SENDERS = 100_000

_Judge = Callable[[Pin | None, History], Pin]


class Pins:
    """A pin is read anew at each use, since other processes change it too."""

    def __init__(self, folder: Folder, directory: Directory) -> None:
        self._folder = folder
        self._directory = directory
        self._count: int | None = None

    def may_have_any(self) -> bool:
        return self._folder.has(_SECTION)

    def encryption_key(self, name: str) -> EncryptionKey | None:
        pin = self._get(name)
        return pin.encryption_key if pin else None

    def are_alike(self, one: str, other: str) -> bool:
        """Whether both names are pinned to one identity key. A damaged pin is like no other."""
        with suppress(BeamError):
            first, second = self._get(one), self._get(other)
            return bool(first and second and first.identity_key == second.identity_key)
        return False

    def forget(self, name: str) -> None:
        self._folder.remove(_entry(name))

    async def check_recipient(self, name: str, record: AgentRecord) -> EncryptionKey | None:
        """The key to seal to. An agent that has none, and never had, is not pinned."""
        if record.encryption_key is None and not self.encryption_key(name):
            return None

        def judge(pin: Pin | None, history: History) -> Pin:
            identity_key, offered = _keys_in(record, name)
            if pin is None:
                return Pin.first(true_name(name), identity_key, offered, history)
            return pin.after_record(identity_key, offered, history)

        return (await self._update(name, judge)).encryption_key

    async def check_sender(self, name: str, identity_key: str) -> None:
        if self._get(name) is None and not self._make_room():
            logger.warning("%s is not pinned: remove old pins from %s", name, self._folder.path)
            return

        def judge(pin: Pin | None, history: History) -> Pin:
            key = parse_public_key(identity_key)
            return pin.after_intent(key, history) if pin else Pin(true_name(name), key)

        await self._update(name, judge)

    async def accept(self, name: str, record: AgentRecord) -> None:
        """Pins what `record` has, as at first contact."""
        history = await self._directory.key_history(name)
        try:
            pin = Pin.first(true_name(name), *_keys_in(record, name), history)
        except ValueError as error:
            raise _unverified(name, error) from None
        self._folder.write(_entry(name), pin.to_json(), replace=True)

    async def _update(self, name: str, judge: _Judge) -> Pin:
        """The key history is asked for only when the pin alone does not settle it."""
        with suppress(ValueError):
            return self._apply(name, judge, [])
        try:
            history = await self._directory.key_history(name)
        except BeamError as error:
            if error.code != "NOT_FOUND":
                raise
            history = []
        try:
            return self._apply(name, judge, history)
        except ValueError as error:
            explain = _key_changed if self._get(name) else _unverified
            raise explain(name, error) from None

    def _apply(self, name: str, judge: _Judge, history: History) -> Pin:
        """Does not yield, so that no other task changes the pin between reading and writing."""
        while True:
            pin = self._get(name)
            new = judge(pin, history)
            if new == pin:
                return new
            if new.encryption_key:
                check_usable(new.encryption_key.public_key)
            if self._folder.write(_entry(name), new.to_json(), replace=bool(pin)):
                return new

    def _get(self, name: str) -> Pin | None:
        return self._folder.read(_entry(name), Pin.from_json)

    def _make_room(self) -> bool:
        if self._count is None:
            self._count = len(self._folder.written_at(_SECTION))
        self._count += 1
        return self._count <= _MAX_PINNED_SENDERS


def _entry(name: str) -> str:
    return entry_name(_SECTION, true_name(name))


def _keys_in(record: AgentRecord, name: str) -> tuple[str, OfferedKey | None]:
    members = record.encryption_key
    offered = None if members is None else OfferedKey.read(members, true_name(name))
    return parse_public_key(str(record.public_key)), offered


def _unverified(name: str, why: ValueError) -> BeamError:
    return BeamError(
        "UNVERIFIED", f"nothing can be sealed to {name}, because {why}: have it start again"
    )


def _key_changed(name: str, why: ValueError) -> BeamError:
    name = true_name(name)
    return BeamError(
        "KEY_CHANGED",
        f"the keys of {name} are not those that were pinned: {why}. Ask its owner whether that "
        f"is meant, and only then accept them with `accept_keys({name!r})` or "
        f"`beam-directory seal accept {name}`",
    )
