"""What anyone may ask a directory."""

import time
from collections import OrderedDict

from .._protocol.signing import Frame, is_signed_sorted
from ..errors import BeamError
from ..records import AgentRecord, KeyRecord
from .http import Http, Read, Request
from .recent import RecentRecords
from .url import path
from .wire import to_record

_REMEMBERED_KEYS = 1024
# For how many seconds a key that has signed an agent's results is believed: it may be revoked.
_KEY_LIFETIME = 5 * 60


class Directory:
    def __init__(self, url: str) -> None:
        self.http = Http(url)
        self.public_key = ""
        """The audience of signed bodies, and the signer of attestations."""
        self.recent = RecentRecords(self.lookup)
        self._signers: OrderedDict[str, tuple[str, float]] = OrderedDict()

    async def open(self) -> None:
        """Makes sure that there is a directory at the URL, and learns its key."""
        self.http.open()
        try:
            about = await self.http.json(Request("GET", "/.well-known/beam-directory.json"))
        except BeamError as error:
            if error.code != "NOT_FOUND":
                raise
            about = {}
        if not isinstance(about.get("publicKey"), str):
            raise self.http.not_a_directory("it has no /.well-known/beam-directory.json")
        self.public_key = about["publicKey"]

    async def close(self) -> None:
        await self.http.close()
        await self.recent.close()

    async def lookup(self, beam_id: str, read: Read | None = None) -> AgentRecord | None:
        """Without a `read` that proves who asks, a private agent has keys but no profile."""
        try:
            record = await (read or self.http.json)(Request("GET", path("agents", beam_id)))
        except BeamError as error:
            if error.code == "NOT_FOUND":
                return None
            raise
        return to_record(AgentRecord, record)

    async def key_history(self, beam_id: str) -> list[KeyRecord]:
        reply = await self.http.json(Request("GET", path("agents", beam_id, "keys")))
        return [to_record(KeyRecord, key) for key in reply["keys"]]

    async def check_signer(self, result: Frame, beam_id: str) -> None:
        """Refuses a result that anyone but this agent has signed.

        One without a signature has the directory's word. The published Python client makes those.
        """
        if result.get("signature") is None:
            return
        known, good_until = self._signers.get(beam_id, ("", 0))
        if time.time() < good_until and is_signed_sorted(result, known):
            return
        # Former keys count too: the agent may have rotated since it answered.
        for key in await self.key_history(beam_id):
            if key.status != "revoked" and is_signed_sorted(result, key.public_key):
                self._signers[beam_id] = key.public_key, time.time() + _KEY_LIFETIME
                if len(self._signers) > _REMEMBERED_KEYS:
                    self._signers.popitem(last=False)
                return
        raise BeamError("UNVERIFIED", f"the result cannot be trusted: {beam_id} did not sign it")
