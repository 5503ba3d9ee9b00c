"""An agent's signing keys, encryption keys and API keys."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace

from .._directory.http import Request
from .._directory.wire import to_record
from ..errors import BeamError
from ..records import ApiKeyRecord, KeyRecord, NewApiKey, Scope
from .account import Account
from .encryption import follow_rotation, publish
from .identity import Identity, next_file, open_identity


class Keys:
    """An agent's signing keys, encryption keys and API keys."""

    def __init__(self, account: Account) -> None:
        self._account = account

    async def history(self) -> list[KeyRecord]:
        """Every signing key that the agent has had."""
        return await self._account.directory.key_history(self._account.id)

    async def rotate(
        self, *, next: Mapping[str, str] | None = None, revoke_others: bool = False
    ) -> str:
        """Replaces the signing key and the identity file, and returns the new public key.

        The new key is saved before the directory hears of it. So if this is cut off, the next
        start or rotation finishes it.

        Args:
            next: The new identity, for a program that keeps its own. Save it first.
            revoke_others: After a leak: also ends the agent's API keys, sockets, webhook,
                delegations and invitations, and replaces its encryption key, if that is in the
                sealing folder.
        """
        account = self._account
        account.http.check_open()
        file = account.identity.file
        if (file is None) == (next is None):
            raise BeamError(
                "INVALID_OPTION",
                f"the identity is kept in {file}: leave out `next`"
                if file
                else "the identity is kept by the program: save a new one, and pass it as `next`",
            )
        async with account.proving:
            source = next_file(file) if file else next
            successor = await asyncio.to_thread(open_identity, account.id, source)
            new_key = successor.key.public_key
            record = await account.directory.lookup(account.id)
            if not record or record.public_key != new_key:
                terms = {"newPublicKey": new_key, "revokeApiKeys": revoke_others}
                body = account.sign_body({"action": "keys.rotate", **terms})
                await account.http.json(Request("POST", account.path("keys", "rotate"), body))
            adopt(account, successor)
        await follow_rotation(account, after_leak=revoke_others)
        return new_key

    async def rotate_encryption_key(self) -> str:
        """Makes and publishes a new encryption key, and returns its public half.

        The former one is kept for `keep_keys_days`, to open the mail that waits.
        """
        self._account.http.check_open()
        key = await asyncio.to_thread(self._account.sealing.keyring.add)
        await publish(self._account, key)
        return key.public_key

    async def remove_encryption_key(self) -> None:
        """Withdraws the published key. Callers that have pinned it stop with `KEY_CHANGED`."""
        account = self._account
        await account.json(Request("DELETE", account.path("encryption-key")), scope="full")
        account.directory.recent.forget(account.id)

    async def revoke(self, public_key: str) -> None:
        """Declares a former signing key compromised. Mail that it signed is not delivered."""
        request = Request("POST", self._account.path("keys", "revoke"), {"publicKey": public_key})
        await self._account.json(request, scope="full")

    async def create_api_key(
        self,
        *,
        scope: Scope = "run",
        delivery_only: bool = False,
        shared: bool = False,
        revoke_others: bool = False,
    ) -> NewApiKey:
        """Makes an API key for another program. The SDK itself needs none.

        Args:
            delivery_only: The key sends and receives, and changes nothing about the agent. Its
                scope must be `run`.
            shared: Sockets that are opened with the key form a pool.
            revoke_others: Ends the agent's other API keys.
        """
        terms = {
            "scope": scope,
            "deliveryOnly": delivery_only,
            "shared": shared,
            "revokeOthers": revoke_others,
        }
        body = self._account.sign_body({"action": "api-keys.create", **terms})
        reply = await self._account.http.json(Request("POST", self._account.path("api-keys"), body))
        return to_record(NewApiKey, reply)

    async def api_keys(self) -> list[ApiKeyRecord]:
        """The agent's API keys, without their secrets."""
        reply = await self._account.json(Request("GET", self._account.path("api-keys")))
        return [to_record(ApiKeyRecord, key) for key in reply["apiKeys"]]

    async def revoke_api_key(self, key_id: str) -> None:
        """Ends an API key, and closes its sockets."""
        request = Request("DELETE", self._account.path("api-keys", key_id))
        await self._account.json(request, scope="full")


def adopt(account: Account, successor: Identity) -> None:
    """Puts an identity that the directory has accepted in the place of the former one."""
    file = account.identity.file
    account.identity = replace(successor, file=file)
    if file and successor.file:
        # Through any link, so that every name of the file leads to the new key.
        successor.file.replace(file.resolve())
