"""What the end of a task means to its sender: a verified result, or an error."""

from collections.abc import Mapping
from typing import Any

from .._account.account import Account
from .._protocol import exact_json
from .._protocol.sealed import CallKey, is_sealed
from .._protocol.signing import Frame
from ..errors import BeamError, Failure
from ..files import MESSAGE_FILE, File, files_in


class Result(dict[str, Any]):
    """The payload that an agent has answered with.

    Attributes:
        files: The files that it lists under `files`.
    """

    def __init__(self, payload: Mapping[str, Any], files: list[File]) -> None:
        super().__init__(payload)
        self.files = files

    async def text(self) -> str:
        """The text that the handler returned or wrote, also if it was so long that it is a file."""
        if isinstance(message := self.get("message"), str):
            return message
        if self.files and self.files[-1].name == MESSAGE_FILE:
            return (await self.files[-1].read()).decode(errors="replace")
        return ""

    def __reduce__(self) -> tuple[object, ...]:
        """A copy or a pickle is the plain payload, since the files belong to a running agent."""
        return dict, (dict(self),)


def has_ended(status: Frame) -> bool:
    return status["status"] not in ("queued", "delivered")


def result_frame_of(status: Frame) -> Frame:
    """The result frame in the status of a task that has ended. Raises why there is none."""
    if status["status"] != "answered":
        raise BeamError(*_reason_in(status))
    if isinstance(frame := status.get("result"), dict):
        return frame
    raise BeamError(
        "RESULT_GONE",
        "the task was answered, but the directory no longer keeps its result: send it again",
    )


async def read_result(
    account: Account, frame: Frame, nonce: str, recipient: str, key: CallKey | None
) -> Result:
    """The payload of `frame`, which must be the answer of `recipient` to the task `nonce`."""
    if frame.get("nonce") != nonce:
        raise BeamError("UNVERIFIED", "the result cannot be trusted: it answers another intent")
    outcome = _open(frame, key) if key else frame
    try:
        # That a result opens says more than its signature, whose keys come from the directory.
        if outcome is frame:
            await account.directory.check_signer(frame, recipient)
        payload = exact_json.plain(outcome.get("payload"))
    except ValueError as error:
        raise BeamError("UNVERIFIED", f"the result cannot be read: {error}") from None
    if outcome.get("success") is not True:
        code, message = _reason_in(outcome)
        if code in ("SEALING_FAILED", "SEALING_REQUIRED"):
            # The recipient's keys have changed since it was looked up.
            account.directory.recent.forget(recipient)
        raise Failure(code, message)
    # The protocol lets a result's payload be any JSON value.
    if not isinstance(payload, dict):
        payload = {} if payload is None else {"value": payload}
    return Result(payload, files_in(account, payload))


def _open(frame: Frame, key: CallKey) -> Frame:
    """A recipient that cannot open an intent cannot seal its failure, so a plain one counts."""
    if frame.get("success") is not True and not is_sealed(frame.get("payload")):
        return frame
    try:
        return key.open_result(frame.get("payload"))
    except ValueError as error:
        message = f"the result of a sealed call cannot be trusted, because {error}"
        raise BeamError("SEALING_FAILED", message) from None


def _reason_in(frame: Frame) -> tuple[str, str]:
    code, message = frame.get("errorCode"), frame.get("error")
    return (
        code if isinstance(code, str) else "FAILED",
        message if isinstance(message, str) else "no reason was given",
    )
