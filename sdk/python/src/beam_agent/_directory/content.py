"""The body of an upload, which is read piece by piece, from the start each time it is sent."""

import asyncio
import hashlib
import os
from collections.abc import AsyncIterator
from typing import Any, BinaryIO

from .._protocol.sealed_files import CHUNK_BYTES, FileKey, sealed_size
from ..errors import BeamError

_PIECE_BYTES = 4 * CHUNK_BYTES


class Content:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._size = stream.seek(0, os.SEEK_END)

    @property
    def length(self) -> int:
        """How many bytes are sent."""
        return self._size

    async def __aiter__(self) -> AsyncIterator[bytes]:
        self._stream.seek(0)
        # An empty file has one empty piece, since its seal is not empty.
        for start in range(0, max(self._size, 1), _PIECE_BYTES):
            yield await asyncio.to_thread(self._piece, start)

    def _piece(self, start: int) -> bytes:
        length = min(_PIECE_BYTES, self._size - start)
        piece = self._stream.read(length)
        if len(piece) < length:
            raise BeamError("INVALID_FILE", "the file shrank while it was sent: send it again")
        return piece


class SealedContent(Content):
    @property
    def length(self) -> int:
        return sealed_size(self._size)

    def true_record(self) -> dict[str, Any]:
        """What a sealed payload says of the content, as it was last sent."""
        return {"size": self._size, "sha256": self._hash.hexdigest(), "sealedKey": self._key.text}

    def _piece(self, start: int) -> bytes:
        if start == 0:
            # A key for each sending, since the file may have changed in between.
            self._key, self._hash = FileKey.generate(), hashlib.sha256()
        piece = super()._piece(start)
        self._hash.update(piece)
        chunks = (piece[at : at + CHUNK_BYTES] for at in range(0, max(len(piece), 1), CHUNK_BYTES))
        return b"".join(
            self._key.seal_chunk(chunk, index, self._size)
            for index, chunk in enumerate(chunks, start // CHUNK_BYTES)
        )
