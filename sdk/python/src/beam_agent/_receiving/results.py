"""From what a handler has returned or raised to a signed result frame."""

from collections.abc import Mapping
from typing import Any

from .._account.account import Account
from .._checks import MAX_FRAME_BYTES, as_object, writing_json
from .._directory.http import Request
from .._directory.url import path
from .._protocol.sealed import ReplySeal
from .._protocol.signing import sign_sorted
from .._protocol.times import timestamp
from ..errors import BeamError, Failure
from ..files import MESSAGE_FILE, refuse_file_keys, upload, with_files_uploaded

Answer = Mapping[str, Any] | str | None
"""A mapping is the result's payload, and a string is short for `{"message": ...}`.

A `Path`, bytes or a `File` in the mapping's list `files` is sent as a file.
"""

_MAX_ERROR_CHARS = 4000


async def sign_success(
    account: Account, nonce: str, seal: ReplySeal | None, answer: Answer, written: str = ""
) -> bytes:
    if isinstance(answer, str):
        answer = {"message": answer}
    payload = await with_files_uploaded(account, as_object("result", answer), sealed=bool(seal))
    if written:
        payload.setdefault("message", written)
    with writing_json("result", "payload"):
        frame = _sign(account, nonce, seal, success=True, payload=payload)
    if not seal:
        refuse_file_keys(frame)

    message, files = payload.get("message"), payload.get("files", [])
    if len(frame) > MAX_FRAME_BYTES and isinstance(message, str) and isinstance(files, list):
        content, media_type = well_formed(message).encode(), "text/plain; charset=utf-8"
        file = await upload(
            account, content, name=MESSAGE_FILE, media_type=media_type, sealed=bool(seal)
        )
        del payload["message"]
        payload["files"] = [*files, file.to_dict()]
        frame = _sign(account, nonce, seal, success=True, payload=payload)
    if len(frame) > MAX_FRAME_BYTES:
        limit = "a sealed result may have 190 KiB" if seal else "a result may have 256 KiB"
        raise BeamError("TOO_LARGE", f"{limit}: return what is large under `files`")
    return frame


def sign_failure(
    account: Account, nonce: str, seal: ReplySeal | None, error: BaseException
) -> bytes:
    """The sender sees the message, never the stack. Only a `Failure` chooses its code."""
    if isinstance(error, Failure):
        code, message = str(error.code), str(error.message)
    else:
        code, message = "INTENT_HANDLER_ERROR", f"{type(error).__name__}: {error}".rstrip(": ")
    code, message = (well_formed(text[:_MAX_ERROR_CHARS]) for text in (code, message))
    return _sign(account, nonce, seal, success=False, error=message, errorCode=code)


async def post_result(account: Account, nonce: str, frame: bytes) -> None:
    await account.json(Request("POST", path("intents", nonce, "result"), frame))


def well_formed(text: str) -> str:
    """`text` with U+FFFD for each half of a surrogate pair, which UTF-8 cannot hold."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _sign(account: Account, nonce: str, seal: ReplySeal | None, **outcome: object) -> bytes:
    if seal:
        # The directory counts failures by their code.
        failure = (
            {} if outcome["success"] else {"error": "sealed", "errorCode": outcome["errorCode"]}
        )
        outcome = {"success": outcome["success"], "payload": seal.result(outcome), **failure}
    frame = {"v": "1", "nonce": nonce, "timestamp": timestamp(), **outcome}
    return sign_sorted(frame, account.identity.key)
