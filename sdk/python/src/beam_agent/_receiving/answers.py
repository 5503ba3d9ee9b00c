"""Recent answers, for mail that comes again because its result was lost on the way."""

from collections import OrderedDict

_MAX_BYTES = 32 * 1024 * 1024
# What an entry takes beside its frame.
_ENTRY_BYTES = 256


class RecentAnswers:
    def __init__(self) -> None:
        self._frames: OrderedDict[str, bytes] = OrderedDict()
        self._bytes = 0

    def get(self, nonce: str) -> bytes | None:
        return self._frames.get(nonce)

    def add(self, nonce: str, frame: bytes) -> None:
        """Each nonce is added once."""
        self._frames[nonce] = frame
        self._bytes += len(frame) + _ENTRY_BYTES
        while self._bytes > _MAX_BYTES:
            _, oldest = self._frames.popitem(last=False)
            self._bytes -= len(oldest) + _ENTRY_BYTES
