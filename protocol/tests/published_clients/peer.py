"""Signs frames with the published Python client: one JSON request and one answer a line."""

import json
import re
import sys
from typing import Any

from beam_directory import BeamIdentity
from beam_directory.frames import create_intent_frame, create_result_frame

IDENTITY = BeamIdentity.generate("python", "acme")


def with_integer_keys(members: dict[str, Any]) -> dict[Any, Any]:
    """Python sorts such keys as numbers, and only then turns them into strings."""
    if all(re.fullmatch("0|-?[1-9][0-9]*", key) for key in members):
        return {int(key): value for key, value in members.items()}
    return members


def sign(request: dict[str, Any]) -> dict[str, str]:
    hook = with_integer_keys if request["integerKeys"] else None
    payload = json.loads(request["payload"], object_hook=hook)
    text = json.loads(request["text"])
    intent = create_intent_frame(
        request["name"], IDENTITY.beam_id, request["to"], payload, IDENTITY
    )
    result = create_result_frame(
        request["success"], intent.nonce, payload, text, latency=7, identity=IDENTITY
    )
    # The client posts through httpx, which escapes non-ASCII or not, depending on its version.
    ascii_only = request["asciiOnly"]
    return {
        "publicKey": IDENTITY.public_key_base64,
        "intent": on_the_wire(intent.to_dict(), ascii_only),
        "result": on_the_wire(result.to_dict(), ascii_only),
    }


def on_the_wire(frame: dict[str, Any], ascii_only: bool) -> str:
    # UTF-8 cannot carry a lone surrogate, so those are escaped either way.
    return json.dumps(frame, ensure_ascii=ascii_only).encode(errors="backslashreplace").decode()


for line in sys.stdin.buffer:
    print(json.dumps(sign(json.loads(line))), flush=True)
