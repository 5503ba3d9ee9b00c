"""Intents from polls and webhooks, which a program answers by nonce, perhaps in another process."""

import asyncio
import logging
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import asynccontextmanager

from .._account.account import Account
from .._protocol.delivery import Delivery
from .._protocol.sealed import ReplySeal, is_sealed
from ..errors import BeamError, Failure
from .intent import Intent
from .opening import cannot_open, not_sealed, open_delivery
from .results import post_result, sign_failure

logger = logging.getLogger(__name__)

# For how many seconds closing waits for refusals that are on their way.
_CLOSING_TIMEOUT = 3


class Intake:
    _loop: asyncio.AbstractEventLoop
    """Set when the agent starts."""

    def __init__(self, account: Account) -> None:
        self._account = account
        self._refusals: set[Future[None]] = set()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._loop = asyncio.get_running_loop()
        try:
            yield
        finally:
            if refusals := [asyncio.wrap_future(it) for it in self._refusals.copy()]:
                await asyncio.wait(refusals, timeout=_CLOSING_TIMEOUT)

    async def take(self, delivery: Delivery) -> Intent | None:
        """The intent, with its reply key stored; or `None` once it has been refused."""
        account = self._account
        try:
            opened = await open_delivery(account, delivery)
            if opened.seal and not await account.sealing.replies.add(opened.seal):
                raise cannot_open(account, "another intent has had its nonce")
        except Failure as refusal:
            await self._refuse(delivery, refusal)
            return None
        return Intent(account, opened)

    def take_plain(self, delivery: Delivery) -> Intent:
        """For an agent that is not sealed, on any thread. A sealed intent is refused and raises."""
        if not is_sealed(delivery.payload):
            return Intent(self._account, delivery)
        refusal = not_sealed(self._account)
        sending = asyncio.run_coroutine_threadsafe(self._refuse(delivery, refusal), self._loop)
        self._refusals.add(sending)
        sending.add_done_callback(self._refusals.discard)
        raise refusal

    def seal_of(self, nonce: str) -> ReplySeal | None:
        """What the answer is sealed with. A sealed agent never answers in plain."""
        account = self._account
        account.http.check_open()
        seal = account.sealing.replies.get(nonce)
        if seal is None and account.is_sealed:
            raise BeamError(
                "SEALING_FAILED",
                f"the answer would be plain, since {account.sealing.folder.path or 'memory'} has "
                "no reply key for this nonce: take the intent with `inbox.poll` or "
                "`webhook.receive` first, in a process that has the same sealing folder",
            )
        return seal

    async def _refuse(self, delivery: Delivery, refusal: Failure) -> None:
        """Mail whose refusal does not get through comes again."""
        account, nonce = self._account, delivery.nonce
        logger.warning("an intent of %s is refused: %s", delivery.sender, refusal)
        try:
            await post_result(account, nonce, sign_failure(account, nonce, None, refusal))
        except BeamError as error:
            logger.warning("the refusal of the task %s was not taken: %s", nonce, error)
