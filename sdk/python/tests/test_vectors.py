"""The signing vectors that the SDKs of all languages are held to."""

import json

import pytest
from beam_agent._protocol import exact_json, signing
from beam_agent._protocol.delivery import verify_delivery
from beam_agent._protocol.keys import PrivateKey
from support import REPOSITORY

VECTORS = json.loads((REPOSITORY / "protocol/vectors.json").read_bytes())
KEYS = {
    name: PrivateKey.parse(identity["privateKeyBase64"])
    for name, identity in VECTORS["identities"].items()
}
SIGNERS = {"intents": "sender", "results": "recipient", "signedBodies": "sender"}


def each(vectors, *kinds, where=lambda vector: True):
    cases = [
        pytest.param(kind, vector, id=f"{kind}: {vector['name']}")
        for kind in kinds
        for vector in filter(where, vectors[kind])
    ]
    assert cases
    return pytest.mark.parametrize(("kind", "vector"), cases)


def receive(message):
    recipient = VECTORS["identities"]["recipient"]["beamId"]
    return verify_delivery(message, recipient, KEYS["directory"].public_key)


def is_accepted(kind, text):
    try:
        frame = exact_json.read(text)
        if kind == "deliveries":
            return bool(receive(frame))
        key = KEYS[SIGNERS[kind]].public_key
        if kind == "intents":
            return bool(receive({"frame": frame, "senderPublicKey": key}))
        return signing.is_signed_sorted(frame, key)
    except ValueError:
        return False


@each(VECTORS, *SIGNERS, "deliveries")
def test_every_form_and_spelling_verifies(kind, vector):
    assert is_accepted(kind, vector["text"])


@each(VECTORS["refused"], *SIGNERS, "deliveries")
def test_what_must_be_refused_is(kind, vector):
    assert not is_accepted(kind, vector["text"])


@each(VECTORS, *SIGNERS, where=lambda vector: vector["spelling"] == "javascript")
def test_signing_gives_the_very_signature(kind, vector):
    sign = signing.sign_ordered if vector["form"] == "ordered" else signing.sign_sorted
    frame = exact_json.read(vector["text"])
    assert exact_json.read(sign(frame, KEYS[SIGNERS[kind]]).decode()) == frame


@each(VECTORS, "deliveries")
def test_a_delivery_gives_its_payload(kind, vector):
    delivery = receive(exact_json.read(vector["text"]))
    assert delivery.is_signed == vector["signedBySender"]
    assert repr(exact_json.plain(delivery.payload)) == repr(json.loads(vector["payload"]))


def test_keys_are_spelled_as_in_identity_files():
    for name, identity in VECTORS["identities"].items():
        assert KEYS[name].public_key == identity["publicKeyBase64"]
        assert KEYS[name].export() == identity["privateKeyBase64"]


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        ("1.0", "1"),
        ("-0.0", "0"),
        ("1e-6", "0.000001"),
        ("-1.5e-07", "-1.5e-7"),
        ("1e20", "100000000000000000000"),
        ("1E21", "1e+21"),
        ("100", "100"),
        ("9007199254740993", "9007199254740992"),
        ("123456789012345678901", "123456789012345680000"),
        ("1e400", "null"),
    ],
)
def test_numbers_are_rebuilt_as_javascript_prints_them(written, printed):
    assert exact_json.JAVASCRIPT_REBUILT.write(exact_json.read(written)) == printed
