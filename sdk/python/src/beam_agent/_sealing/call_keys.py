"""The keys of single calls, by nonce, which let another process follow or answer them."""

import asyncio
import time
from contextlib import suppress
from typing import Any

from .._protocol.sealed import CallKey, Context, KeyPair, ReplySeal
from .._protocol.times import timestamp
from ..errors import BeamError
from .folder import Folder, entry_name

_LIFETIME = 30 * 24 * 60 * 60
_MAX_ENTRIES = 100_000
# A section is pruned at a process's first write, and then after this many.
_PRUNE_EVERY = 1000


class CallKeys:
    """A caller's private keys, which open progress and results."""

    def __init__(self, folder: Folder) -> None:
        self._entries = _Entries(folder, "calls")

    async def add(self, key: CallKey, recipient: str, *, durable: bool) -> None:
        members = {"privateKey": key.pair.export(), "recipient": recipient}
        await self._entries.add(key.context, members, durable=durable)

    def get(self, nonce: str) -> CallKey | None:
        def parse(members: Any) -> CallKey:
            return CallKey(_context(members, nonce), KeyPair.parse(members["privateKey"]))

        return self._entries.folder.read(self._entries.name(nonce), parse)

    def remove(self, nonce: str) -> None:
        """One that cannot be removed goes when it is old."""
        with suppress(BeamError):
            self._entries.folder.remove(self._entries.name(nonce))


class ReplySeals:
    """A recipient's reply keys, for intents that are answered by their nonce."""

    def __init__(self, folder: Folder) -> None:
        self._entries = _Entries(folder, "replies")

    async def add(self, seal: ReplySeal) -> bool:
        """False if the nonce has another seal. The first stands, or it could be redirected."""
        members = {"replyKey": seal.reply_key}
        is_new = await self._entries.add(seal.context, members, durable=False)
        return is_new or self.get(seal.context.nonce) == seal

    def get(self, nonce: str) -> ReplySeal | None:
        def parse(members: Any) -> ReplySeal | None:
            # The Rust client also notes plain intents, with no key.
            key = members["replyKey"]
            return None if key is None else ReplySeal(_context(members, nonce), key)

        return self._entries.folder.read(self._entries.name(nonce), parse)


class _Entries:
    """A section of the folder, from which the oldest entries go."""

    def __init__(self, folder: Folder, section: str) -> None:
        self.folder = folder
        self._section = section
        self._writes = 0

    def name(self, nonce: str) -> str:
        return entry_name(self._section, nonce)

    async def add(self, context: Context, key: dict[str, str], *, durable: bool) -> bool:
        is_due = self._writes % _PRUNE_EVERY == 0
        self._writes += 1
        if is_due:
            await asyncio.to_thread(self._prune)
        call = {"from": context.sender, "to": context.recipient, "intent": context.intent}
        name, members = self.name(context.nonce), {**key, **call, "createdAt": timestamp()}
        return await asyncio.to_thread(
            self.folder.write, name, members, replace=False, durable=durable
        )

    def _prune(self) -> None:
        times, since = self.folder.written_at(self._section), time.time() - _LIFETIME
        for rank, name in enumerate(sorted(times, key=times.__getitem__, reverse=True)):
            if rank >= _MAX_ENTRIES - _PRUNE_EVERY or times[name] < since:
                self.folder.remove(name)


def _context(members: Any, nonce: str) -> Context:
    return Context(members["from"], members["to"], members["intent"], nonce)
