"""Letting only sealed intents through to a sealed agent, and only plain ones to any other."""

from dataclasses import replace

from .._account.account import Account
from .._protocol import names, sealed
from .._protocol.delivery import Delivery
from ..errors import BeamError, Failure


async def open_delivery(account: Account, delivery: Delivery) -> Delivery:
    """The delivery with its true payload, and the seal for its answers.

    Raises:
        Failure: To be sent as it is, in place of running a handler.
        BeamError: It cannot be judged now, so it is left to come again.
    """
    if not account.is_sealed:
        if sealed.is_sealed(delivery.payload):
            raise not_sealed(account)
        return delivery
    if not sealed.is_sealed(delivery.payload):
        raise Failure(
            "SEALING_REQUIRED",
            f"{account.id} takes only sealed intents: call it with an SDK or the command line",
        )
    try:
        await _check_parties(account, delivery)
        pair = account.sealing.keyring.find(sealed.key_named_in(delivery.payload))
        if pair is None:
            raise ValueError("it is sealed to a key that this agent does not have")
        payload, seal = sealed.open_intent(delivery.payload, pair, delivery.context)
    except ValueError as error:
        raise cannot_open(account, str(error)) from None
    try:
        await account.sealing.pins.check_sender(delivery.sender, delivery.sender_key)
    except BeamError as error:
        if error.code != "KEY_CHANGED":
            raise
        raise Failure(error.code, f"at {account.id}, {error.message}") from None
    return replace(delivery, payload=payload, seal=seal)


def cannot_open(account: Account, why: str) -> Failure:
    return Failure("SEALING_FAILED", f"{account.id} cannot open the intent: {why}")


def not_sealed(account: Account) -> Failure:
    cure = "ask its owner to start it with `sealed=True`, or to withdraw its encryption key"
    return cannot_open(account, f"it runs without `sealed`: {cure}")


async def _check_parties(account: Account, delivery: Delivery) -> None:
    if not delivery.is_signed:
        raise ValueError("its sender has not signed it")
    if delivery.is_remote and names.tidy(delivery.context.sender) != delivery.sender:
        raise ValueError("a sender at another directory must sign with its address")
    recipient = names.tidy(delivery.context.recipient)
    if recipient not in (account.id, account.address):
        account.directory.recent.forget(account.id)
        if recipient != await account.current_address():
            raise ValueError("it is meant for another agent")
