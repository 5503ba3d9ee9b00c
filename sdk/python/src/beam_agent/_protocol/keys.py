"""Ed25519 keys, spelled as the published clients spell them: DER in base64."""

import os
from base64 import b64decode, b64encode

from nacl import bindings as sodium
from nacl.exceptions import BadSignatureError

# What precedes the 32 bytes of a key in SubjectPublicKeyInfo and in PKCS #8 (RFC 8410).
_PUBLIC_PREFIX = bytes.fromhex("302a300506032b6570032100")
_PRIVATE_PREFIX = bytes.fromhex("302e020100300506032b657004220420")
_KEY_BYTES = 32


class PrivateKey:
    """A signing key. libsodium verifies in half the time that OpenSSL takes."""

    def __init__(self, seed: bytes) -> None:
        self._seed = seed
        public, self._secret = sodium.crypto_sign_seed_keypair(seed)
        self.public_key = b64encode(_PUBLIC_PREFIX + public).decode()

    @classmethod
    def generate(cls) -> "PrivateKey":
        return cls(os.urandom(_KEY_BYTES))

    @classmethod
    def parse(cls, text: str) -> "PrivateKey":
        return cls(_unwrap(text, _PRIVATE_PREFIX))

    def export(self) -> str:
        return b64encode(_PRIVATE_PREFIX + self._seed).decode()

    def sign(self, message: bytes) -> str:
        signed = sodium.crypto_sign(message, self._secret)
        return b64encode(signed[: sodium.crypto_sign_BYTES]).decode()


def parse_public_key(text: str) -> str:
    """The key in the spelling that a directory gives out. Raises `ValueError`."""
    return b64encode(_PUBLIC_PREFIX + _unwrap(text, _PUBLIC_PREFIX)).decode()


def verifies(public_key: str, message: bytes, signature: str) -> bool:
    """Raises `ValueError` if the key or the signature is not even well formed."""
    raw = b64decode(signature)
    if len(raw) != sodium.crypto_sign_BYTES:
        raise ValueError("the signature is no Ed25519 signature")
    try:
        sodium.crypto_sign_open(raw + message, _unwrap(public_key, _PUBLIC_PREFIX))
    except BadSignatureError:
        return False
    return True


def _unwrap(text: str, prefix: bytes) -> bytes:
    key = b64decode(text).removeprefix(prefix)
    if len(key) != _KEY_BYTES:
        raise ValueError("the key is no Ed25519 key in base64")
    return key
