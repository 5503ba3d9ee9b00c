"""Records that were looked up a moment ago, so that a call need not ask for one each time."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Callable, Coroutine
from typing import Any

from ..errors import BeamError
from ..records import AgentRecord
from .http import Read

# In seconds. For this long, an agent that has begun to seal may still be sent plain intents.
_LIFETIME = 10
_MAX_RECORDS = 1024

_Lookup = Callable[[str, Read | None], Coroutine[Any, Any, AgentRecord | None]]


class RecentRecords:
    def __init__(self, lookup: _Lookup) -> None:
        self._lookup = lookup
        self._records: OrderedDict[str, tuple[AgentRecord, float]] = OrderedDict()
        self._asking: dict[str, asyncio.Task[AgentRecord | None]] = {}

    async def get(self, name: str, read: Read | None = None) -> AgentRecord | None:
        """Calls that want one record at the same time share a request."""
        record, good_until = self._records.get(name, (None, 0))
        if time.monotonic() < good_until:
            return record
        if name not in self._asking:
            self._asking[name] = asyncio.create_task(self._ask(name, read))
            self._asking[name].add_done_callback(lambda _: self._settle(name))
        asking = self._asking[name]
        await asyncio.wait([asking])
        if asking.cancelled():
            raise BeamError("CLOSED", f"the agent was closed while it looked up {name}")
        return asking.result()

    def forget(self, name: str) -> None:
        """Forgets the agent under each of its names."""
        for known, (record, _) in list(self._records.items()):
            if name in (known, record.beam_id, record.address):
                del self._records[known]

    async def close(self) -> None:
        self._records.clear()
        for task in self._asking.values():
            task.cancel()
        await asyncio.gather(*self._asking.values(), return_exceptions=True)

    async def _ask(self, name: str, read: Read | None) -> AgentRecord | None:
        record = await self._lookup(name, read)
        self._records.pop(name, None)
        if record:
            self._records[name] = record, time.monotonic() + _LIFETIME
            if len(self._records) > _MAX_RECORDS:
                self._records.popitem(last=False)
        return record

    def _settle(self, name: str) -> None:
        """Takes note of an error, which nobody may be waiting for any more."""
        task = self._asking.pop(name)
        if not task.cancelled():
            task.exception()
