"""Talking in plain language, as the published clients do."""

from collections.abc import Iterable, Mapping
from typing import Any

from .._directory.wire import without_none
from ..files import FileSource
from .call import Call
from .result import Result
from .sender import DEFAULT_TIMEOUT, Outgoing, Sender


class Thread:
    """A conversation: `conversation.message` intents that all carry one `threadId`.

    Attributes:
        to: The other agent.
        id: What it sees as `threadId`.
    """

    def __init__(
        self, sender: Sender, to: str, thread_id: str, language: str | None, sealed: bool | None
    ) -> None:
        self.to = to
        self.id = thread_id
        self._sender = sender
        self._language = language
        self._sealed = sealed

    async def say(
        self,
        message: str,
        *,
        context: Mapping[str, Any] | None = None,
        files: Iterable[FileSource] = (),
        timeout: float = DEFAULT_TIMEOUT,
    ) -> Result:
        """Takes a turn, and returns the other agent's, whose text is `message`."""
        return await self._sender.call(await self._turn(message, context, files, timeout))

    async def send(
        self,
        message: str,
        *,
        context: Mapping[str, Any] | None = None,
        files: Iterable[FileSource] = (),
        timeout: float | None = None,
    ) -> Call:
        """The same, for an answer that is followed as it is written."""
        return await self._sender.send(await self._turn(message, context, files, timeout))

    async def _turn(
        self,
        message: str,
        context: Mapping[str, Any] | None,
        files: Iterable[FileSource],
        timeout: float | None,
    ) -> Outgoing:
        turn = {
            "message": message,
            "context": context,
            "language": self._language,
            "threadId": self.id,
        }
        return await self._sender.sign(
            self.to,
            "conversation.message",
            without_none(turn),
            files=files,
            timeout=timeout,
            sealed=self._sealed,
        )
