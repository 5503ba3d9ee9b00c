"""Publishing an agent's encryption key."""

import asyncio
import logging

from .._directory.http import Request
from .._protocol.key_proofs import EncryptionKey
from ..errors import BeamError
from .account import Account

logger = logging.getLogger(__name__)


async def begin_sealing(account: Account, *, shared: bool) -> None:
    """Publishes the newest key, signed by the present identity key. The first start makes one."""
    store = account.sealing
    if store.folder.path is None:
        cure = "name a folder with `sealing_dir` or BEAM_SEALING_DIR"
        if shared:
            raise BeamError("INVALID_OPTION", f"a sealed pool must share its keys: {cure}")
        logger.warning(
            "%s keeps its encryption key in memory. At a restart it loses its pins, and can open "
            "neither the mail that waits nor the results of its calls: %s",
            account.id,
            cure,
        )
    await publish(account, await asyncio.to_thread(store.keyring.prepare))


async def follow_rotation(account: Account, *, after_leak: bool) -> None:
    """Signs the published key anew: a peer that pins the new identity key believes no former one.

    Whoever could read the identity file could read the folder beside it, so a leak takes a new key.
    """
    keyring = account.sealing.keyring
    try:
        key = keyring.newest()
        record = await account.directory.lookup(account.id) if key else None
        published = record.encryption_key if record else None
        if key and published and keyring.find(published.get("publicKey")):
            await publish(account, await asyncio.to_thread(keyring.add) if after_leak else key)
    except BeamError as error:
        if after_leak:
            done = "the signing key has been rotated, but call `keys.rotate_encryption_key` too"
            raise BeamError(error.code, f"{done}: {error.message}") from error
        logger.warning("%s signs its encryption key at its next start: %s", account.id, error)


async def publish(account: Account, key: EncryptionKey) -> None:
    body = key.sign(account.id, account.identity.key)
    try:
        await account.json(Request("PUT", account.path("encryption-key"), body))
    except BeamError as error:
        record = await account.directory.lookup(account.id)
        published = record.encryption_key if record else None
        if published and published.get("createdAt", "") > key.created_at:
            raise BeamError(
                "KEY_CHANGED",
                f"{account.id} has published a newer encryption key than any in "
                f"{account.sealing.folder.path or 'memory'}: give all of its processes one "
                "sealing folder, or make a new key with `beam-directory seal new-key`",
            ) from error
        if record and error.code == "NOT_FOUND":
            raise BeamError(
                "SEALING_FAILED",
                f"the directory at {account.http.url} keeps no encryption keys: upgrade it",
            ) from error
        raise
    finally:
        account.directory.recent.forget(account.id)
