"""Signs and verifies with http-message-signatures: a line of JSON in, and one out."""

import base64
import json
import sys
from types import SimpleNamespace

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import load_der_public_key
from http_message_signatures import (
    HTTPMessageSigner,
    HTTPMessageVerifier,
    InvalidSignature,
    MappingKeyResolver,
    algorithms,
)


def sign(order: dict, request: SimpleNamespace) -> dict:
    key = Ed25519PrivateKey.from_private_bytes(bytes.fromhex(order["seed"]))
    keys = MappingKeyResolver(public_keys={}, private_keys={order["key"]: key})
    HTTPMessageSigner(signature_algorithm=algorithms.ED25519, key_resolver=keys).sign(
        request,
        key_id=order["key"],
        covered_component_ids=("@method", "@target-uri", "content-digest"),
        body=request.body.encode(),
    )
    return request.headers


def verify(order: dict, message: SimpleNamespace) -> dict:
    key = load_der_public_key(base64.b64decode(order["key"]))
    keys = MappingKeyResolver(public_keys={order["key"]: key}, private_keys={})
    verifier = HTTPMessageVerifier(signature_algorithm=algorithms.ED25519, key_resolver=keys)
    try:
        [result] = verifier.verify(message, body=message.body.encode())
    except InvalidSignature as error:
        return {"refused": str(error)}
    *covered, _parameters = result.covered_components
    return {"covered": covered}


def obey(order: dict) -> dict:
    request = SimpleNamespace(method="POST", **order["request"])
    if "seed" in order:
        return sign(order, request)
    if reply := order.get("reply"):
        return verify(order, SimpleNamespace(status_code=reply["status"], request=request, **reply))
    return verify(order, request)


for line in sys.stdin:
    print(json.dumps(obey(json.loads(line))), flush=True)
