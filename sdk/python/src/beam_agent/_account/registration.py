"""Registering at each start, and bringing the profile up to date."""

import asyncio
from collections.abc import Mapping

from .._directory.http import Request
from ..errors import BeamError
from .account import Account
from .identity import IdentitySource, next_file, open_identity
from .keys import adopt


async def register(
    account: Account, source: IdentitySource | None, profile: Mapping[str, object]
) -> None:
    """Loads or makes the identity, and registers it with the fields in `profile`."""
    account.identity = await asyncio.to_thread(open_identity, account.id, source)
    account.sealing.folder.default_to(account.identity.file)
    await _finish_rotation(account)

    key = account.identity.key.public_key
    body = {**profile, "beamId": account.id, "publicKey": key, "apiKey": False}
    request = Request("POST", "/agents/register", body)
    try:
        record = await account.http.json(request)
        # Anyone can bring a deleted ID back, so that too waits for proof from its owner.
        needs_proof = bool(record.get("unconfirmed"))
    except BeamError as error:
        if error.code == "ID_TAKEN":
            raise _taken(account) from None
        if error.code != "UNAUTHORIZED":
            raise
        needs_proof = True
    if needs_proof:
        record = await account.json(request)
    account.address = record.get("address")


async def _finish_rotation(account: Account) -> None:
    """A rotation that was cut off may have left the only key that counts beside the file."""
    file = account.identity.file
    if file and next_file(file).exists():
        successor = open_identity(account.id, next_file(file))
        record = await account.directory.lookup(account.id)
        if record and record.public_key == successor.key.public_key:
            adopt(account, successor)


def _taken(account: Account) -> BeamError:
    return BeamError(
        "ID_TAKEN",
        f"{account.id} is registered at {account.http.url} with another key than the one in "
        f"{account.identity.file or 'the identity that was given'}: choose another ID, or name "
        "the identity file that registered it with `identity` or BEAM_IDENTITY",
    )
