"""The sealing vectors that the SDKs of all languages are held to."""

import hashlib
import io
import json
from base64 import b64decode

import pytest
from beam_agent._directory.content import SealedContent
from beam_agent._protocol import exact_json, sealed
from beam_agent._protocol.key_proofs import OfferedKey, successor_of
from beam_agent._protocol.keys import PrivateKey
from beam_agent._protocol.sealed_files import FileKey

# The public functions take no associated data, which all of the RFC's vectors have.
from cryptography.hazmat.bindings._rust import openssl
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from support import REPOSITORY

VECTORS = json.loads((REPOSITORY / "protocol/sealed-vectors.json").read_bytes())
REFUSED = VECTORS["refused"]
RECIPIENT = VECTORS["identities"]["recipient"]
SUCCESSOR = VECTORS["identities"]["successor"]["publicKeyBase64"]
FILE_KEY = FileKey(VECTORS["files"][0]["sealedKey"])


def each(vectors):
    assert vectors
    names = [str(vector.get("name", number)) for number, vector in enumerate(vectors)]
    return pytest.mark.parametrize("vector", vectors, ids=names)


def open_message(vector):
    pair = sealed.KeyPair.parse(VECTORS["keys"][vector["key"]]["privateKey"])
    context = sealed.Context(vector["from"], vector["to"], vector["intent"], vector["nonce"])
    if vector["direction"] == "intent":
        payload, seal = sealed.open_intent(vector["sealed"], pair, context)
        return {"replyKey": seal.reply_key, "payload": payload}
    key = sealed.CallKey(context, pair)
    if vector["direction"] == "result":
        return key.open_result(vector["sealed"])
    return key.open_report(vector["sealed"], vector["run"], vector["seq"])


def is_recipients(record):
    try:
        offered = OfferedKey.read(record, RECIPIENT["beamId"])
    except ValueError:
        return False
    return offered.is_signed_by_any([RECIPIENT["publicKeyBase64"]])


def content_of(size):
    return bytes(at % 251 for at in range(size))


@pytest.fixture
def seal_file(monkeypatch):
    monkeypatch.setattr(FileKey, "generate", lambda: FILE_KEY)

    async def seal_file(size):
        content = SealedContent(io.BytesIO(content_of(size)))
        return content, b"".join([piece async for piece in content])

    return seal_file


@each(VECTORS["rfc9180"])
def test_the_rfcs_vectors_open(vector):
    first = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_128_GCM)
    suite = {1: first, 2: sealed._HPKE}[vector["aead_id"]]
    key, enc, ct, info, aad, pt = (
        bytes.fromhex(vector[name]) for name in ("skRm", "enc", "ct", "info", "aad", "pt")
    )
    private = X25519PrivateKey.from_private_bytes(key)
    assert openssl.hpke._decrypt_with_aad(suite, enc + ct, private, info, aad) == pt


@each(VECTORS["messages"])
def test_a_message_opens(vector):
    assert open_message(vector) == exact_json.read(vector["plaintext"])


@each(REFUSED["messages"])
def test_a_changed_or_misplaced_message_does_not(vector):
    with pytest.raises(ValueError):
        open_message(vector)


def test_signing_an_encryption_key_gives_the_very_record():
    record = VECTORS["encryptionKey"]["record"]
    assert is_recipients(record)
    key = OfferedKey.read(record, "recipient@quay.example").key
    assert key.sign(RECIPIENT["beamId"], PrivateKey.parse(RECIPIENT["privateKeyBase64"])) == record


@each(REFUSED["encryptionKeys"])
def test_a_bad_encryption_key_is_refused(vector):
    assert not is_recipients(vector["record"])


@pytest.mark.parametrize("name", [RECIPIENT["beamId"], "recipient@quay.example"])
def test_a_rotation_names_the_next_key(name):
    assert successor_of(RECIPIENT["publicKeyBase64"], VECTORS["rotation"], name) == SUCCESSOR


@each(REFUSED["rotations"])
def test_a_bad_rotation_does_not(vector):
    assert successor_of(RECIPIENT["publicKeyBase64"], vector, RECIPIENT["beamId"]) != SUCCESSOR


@each(VECTORS["files"])
async def test_a_file_is_sealed_to_the_very_bytes_and_opens(seal_file, vector):
    content, sent = await seal_file(vector["size"])
    assert len(sent) == content.length == vector["sealedSize"]
    assert hashlib.sha256(sent).hexdigest() == vector["sealedSha256"]
    assert content.true_record().items() <= vector.items()
    assert FILE_KEY.open(sent) == content_of(vector["size"])


@each(REFUSED["files"])
async def test_a_changed_file_does_not_open(seal_file, vector):
    if "sealed" in vector:
        changed = b64decode(vector["sealed"])
    else:
        _, whole = await seal_file(vector["size"])
        changed = b"".join(whole[index * 65_552 :][:65_552] for index in vector["chunks"])
    with pytest.raises(ValueError):
        FILE_KEY.open(changed)


async def test_a_file_that_is_sent_again_has_another_key():
    content = SealedContent(io.BytesIO(b"text"))
    assert [piece async for piece in content] != [piece async for piece in content]
