"""Sealed files: AES-256-GCM on chunks, whose nonces fix their order and mark the last (STREAM)."""

from base64 import b64decode, b64encode

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

CHUNK_BYTES = 65_536

_TAG_BYTES = 16
_KEY_BYTES = 32


class FileKey:
    """The key of one file. It must never seal a second content, since the nonces would repeat."""

    def __init__(self, text: str) -> None:
        key = b64decode(text, validate=True)
        if len(key) != _KEY_BYTES:
            raise ValueError("its key does not have 32 bytes")
        self.text = text
        self._cipher = AESGCM(key)

    @classmethod
    def generate(cls) -> "FileKey":
        return cls(b64encode(AESGCM.generate_key(8 * _KEY_BYTES)).decode())

    def seal_chunk(self, chunk: bytes, index: int, file_size: int) -> bytes:
        is_last = index == chunk_count(file_size) - 1
        return self._cipher.encrypt(_nonce(index, is_last), chunk, None)

    def open(self, sealed: bytes) -> bytes:
        """Raises `ValueError` unless `sealed` is the whole file, unchanged."""
        whole, step = memoryview(sealed), CHUNK_BYTES + _TAG_BYTES
        chunks = []
        for index, start in enumerate(range(0, max(len(sealed), 1), step)):
            nonce = _nonce(index, start + step >= len(sealed))
            try:
                chunks.append(self._cipher.decrypt(nonce, whole[start : start + step], None))
            except InvalidTag:
                raise ValueError("it was changed or cut short") from None
        return b"".join(chunks)


def chunk_count(size: int) -> int:
    """An empty file has one chunk too."""
    return max(-(-size // CHUNK_BYTES), 1)


def sealed_size(size: int) -> int:
    return size + chunk_count(size) * _TAG_BYTES


def _nonce(index: int, is_last: bool) -> bytes:
    return index.to_bytes(11, "big") + bytes([is_last])
