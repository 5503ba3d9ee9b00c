"""The proof, by a DNS record, that an agent belongs to a domain."""

from .._directory.http import Request
from .._directory.wire import to_record
from ..records import DomainCheck
from .account import Account


class Domain:
    """The proof, by a DNS record, that an agent belongs to a domain."""

    def __init__(self, account: Account) -> None:
        self._account = account
        self._path = account.path("verify", "domain")

    async def claim(self, domain: str) -> DomainCheck:
        """Returns the TXT record that proves `domain`. Add it, then call `check`."""
        request = Request("POST", self._path, {"domain": domain})
        return to_record(DomainCheck, await self._account.json(request, scope="full"))

    async def check(self) -> DomainCheck:
        """Has the directory look the record up now."""
        return to_record(DomainCheck, await self._account.http.json(Request("GET", self._path)))
