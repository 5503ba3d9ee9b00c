"""Receiving without a socket."""

import logging
from collections.abc import AsyncIterator

from .._account.account import Account
from .._directory.http import Request
from .._directory.url import path
from .._directory.wire import to_record
from .._protocol import exact_json
from ..errors import BeamError
from ..records import HistoryEntry, WaitingMail
from .intake import Intake
from .intent import Intent, read_delivery
from .results import Answer, post_result, sign_failure, sign_success

logger = logging.getLogger(__name__)


class Inbox:
    """An agent's mail, for a program that takes it when it chooses instead of having handlers."""

    def __init__(self, account: Account, intake: Intake) -> None:
        self._account = account
        self._intake = intake

    async def poll(self, *, wait: int = 0, limit: int | None = None) -> list[Intent]:
        """Takes intents, the oldest first. One that does not verify is logged and left out.

        Each comes again after a minute, unless it has been answered or discarded. One that
        sealing rules out is answered with the reason, and left out too.

        Args:
            wait: For how many seconds to wait for the first, 55 at most.
        """
        account, query = self._account, {"wait": wait, "limit": limit}
        request = Request("GET", account.path("inbox"), query=query, wait=wait)
        intents = []
        for message in (await account.json(request, parse=exact_json.read))["intents"]:
            try:
                if intent := await self._intake.take(read_delivery(account, message)):
                    intents.append(intent)
            except BeamError as error:
                logger.warning("%s has ignored a delivery: %s", account.id, error)
        return intents

    async def answer(self, nonce: str, answer: Answer = None) -> None:
        """Answers an intent with what a handler would return."""
        frame = await sign_success(self._account, nonce, self._intake.seal_of(nonce), answer)
        await post_result(self._account, nonce, frame)

    async def fail(self, nonce: str, error: Exception) -> None:
        """Answers an intent with what a handler would raise."""
        frame = sign_failure(self._account, nonce, self._intake.seal_of(nonce), error)
        await post_result(self._account, nonce, frame)

    async def discard(self, nonce: str) -> None:
        """Throws mail away without answering it."""
        await self._account.json(Request("DELETE", path("intents", nonce)))

    async def waiting(self) -> AsyncIterator[WaitingMail]:
        """The mail that waits for an answer, the newest first. Looking at it takes nothing."""
        async for mail in self._account.pages("mail", "mail"):
            yield to_record(WaitingMail, mail)

    async def history(self, *, refused: bool | None = None) -> AsyncIterator[HistoryEntry]:
        """The intents that the agent has sent or been sent, the newest first.

        Args:
            refused: Only those that the directory has refused, or only the others. Refusals of
                what was addressed to this agent are listed only with `True`.
        """
        async for entry in self._account.pages("intents", "intents", refused=refused):
            yield to_record(HistoryEntry, entry)
