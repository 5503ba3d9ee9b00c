"""From the name of a recipient to the names that are signed, and the key to seal to."""

from dataclasses import dataclass

from .._account.account import Account
from .._directory.retry import is_transient
from .._protocol import names
from .._protocol.key_proofs import EncryptionKey
from ..errors import BeamError
from ..records import AgentRecord


@dataclass(frozen=True, slots=True)
class Route:
    sender: str
    recipient: str
    encryption_key: EncryptionKey | None


async def find_route(account: Account, name: str, *, sealed: bool | None) -> Route:
    """A transient error means that nothing can be decided yet."""
    pinned = account.sealing.pins.encryption_key(name)
    stays_plain = sealed is False and not pinned
    if stays_plain and _is_local_id(name):
        return Route(account.id, name, None)
    try:
        record = await _record(account, name)
    except BeamError as error:
        # The directory then refuses the intent itself, which puts it in its log.
        is_unknown = error.code == "NOT_FOUND" and _is_local_id(name) and (pinned or not sealed)
        if is_unknown or (is_transient(error) and (pinned or stays_plain)):
            # A directory delivers to an address of its own as well.
            return await _route(account, names.true_name(name), pinned)
        raise
    try:
        return await _route_by(account, name, record, sealed)
    except BeamError as error:
        if error.code not in ("KEY_CHANGED", "SEALING_REQUIRED", "UNVERIFIED"):
            raise
    # A recent record may be older than the pin, or than the recipient's first key.
    account.directory.recent.forget(name)
    return await _route_by(account, name, await _record(account, name), sealed)


async def accept_keys(account: Account, name: str) -> None:
    pins = account.sealing.pins
    account.directory.recent.forget(name)
    record = await _look_up(account, name)
    if record is None:
        pins.forget(name)
        return
    # The directory says which ID an address has, and must not get another agent's pin replaced.
    beam_id = _name_to_sign(name, record)
    if beam_id != name and pins.are_alike(name, beam_id):
        await pins.accept(beam_id, record)
    await pins.accept(name, record)


def _is_local_id(name: str) -> bool:
    return not names.is_address(names.true_name(name))


async def _look_up(account: Account, name: str) -> AgentRecord | None:
    """Another directory is asked in the name of the sender's domain, so that takes a token."""
    read = None if _is_local_id(name) else account.read_public
    return await account.directory.recent.get(name, read)


async def _record(account: Account, name: str) -> AgentRecord:
    if record := await _look_up(account, name):
        return record
    raise BeamError(
        "NOT_FOUND", f"{name} is not registered: check the name, or start that agent first"
    )


async def _route_by(account: Account, name: str, record: AgentRecord, sealed: bool | None) -> Route:
    pins, recipient = account.sealing.pins, _name_to_sign(name, record)
    # Also under the name that was given, or a directory could escape its pin by calling it local.
    known_as = dict.fromkeys([name, recipient])
    key = None
    if sealed is not False or any(map(pins.encryption_key, known_as)):
        for each in known_as:
            key = await pins.check_recipient(each, record)
    if sealed and not key:
        raise BeamError(
            "SEALING_REQUIRED",
            f"{name} has no encryption key: have it start with `sealed=True`, or call it unsealed",
        )
    return await _route(account, recipient, key)


def _name_to_sign(name: str, record: AgentRecord) -> str:
    """The ID of a local agent, and the address of a remote one. A record cannot choose another."""
    if record.remote:
        return names.true_name(name)
    if not names.can_mean(str(record.beam_id), name):
        raise BeamError("UNVERIFIED", f"asked for {name}, the directory gave another's record")
    return record.beam_id


async def _route(account: Account, recipient: str, key: EncryptionKey | None) -> Route:
    address = await account.current_address() if names.is_address(recipient) else None
    # Without an address of its own, the sender gets the directory's reason for refusing it.
    return Route(address or account.id, recipient, key)
