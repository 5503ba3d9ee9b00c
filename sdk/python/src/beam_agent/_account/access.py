"""Who may write to an agent, and who may speak for it."""

import logging

from .._directory.http import Request
from .._directory.url import path
from .._directory.wire import to_record, without_none
from ..records import Delegation, Rule
from .account import Account

logger = logging.getLogger(__name__)


class Rules:
    """Who may write to an agent: everyone, until it adds rules.

    A matching deny wins. Once an allow rule covers an intent's name, its sender must match one.
    """

    def __init__(self, account: Account) -> None:
        self._account = account

    async def allow(
        self, senders: str, *, intent: str = "*", min_trust: float | None = None
    ) -> Rule:
        """Admits `senders`. A `warning` is logged too.

        Args:
            senders: An ID, `*@org.beam.directory` or `*`. Agents at other directories are admitted
                only by an address, `*@example.com` or `*@*`.
        """
        return await self._add("allow", senders, intent, min_trust)

    async def deny(self, senders: str, *, intent: str = "*") -> Rule:
        """Refuses `senders`, spelled the same way."""
        return await self._add("deny", senders, intent, None)

    async def list(self) -> list[Rule]:
        """The rules in force."""
        reply = await self._account.json(Request("GET", path("acl", self._account.id)))
        return [to_record(Rule, rule) for rule in reply["rules"]]

    async def remove(self, rule_id: str) -> None:
        """Removes the rule with this `id`."""
        await self._account.json(Request("DELETE", path("acl", rule_id)))

    async def _add(self, effect: str, senders: str, intent: str, min_trust: float | None) -> Rule:
        body = {
            "targetBeamId": self._account.id,
            "effect": effect,
            "allowedFrom": senders,
            "intentType": intent,
            "minTrust": min_trust,
        }
        reply = await self._account.json(Request("POST", "/acl", without_none(body)))
        rule = to_record(Rule, reply)
        if rule.warning:
            logger.warning("the new rule of %s has a warning: %s", self._account.id, rule.warning)
        return rule


class Delegations:
    """Who may send intents on an agent's behalf."""

    def __init__(self, account: Account) -> None:
        self._account = account

    async def add(self, deputy: str, *, intent: str = "*", hours: int = 24) -> Delegation:
        """Lets `deputy` send one intent, or any, with `on_behalf_of`."""
        body = {
            "sourceBeamId": self._account.id,
            "targetBeamId": deputy,
            "scope": intent,
            "expiresIn": hours,
        }
        reply = await self._account.json(Request("POST", "/delegations", body), scope="full")
        return to_record(Delegation, reply)

    async def list(self) -> list[Delegation]:
        """Those that the agent has given or been given."""
        reply = await self._account.json(Request("GET", self._account.path("delegations")))
        return [to_record(Delegation, delegation) for delegation in reply["delegations"]]

    async def remove(self, delegation_id: str) -> None:
        """Ends the delegation with this `id`."""
        request = Request("DELETE", path("delegations", delegation_id))
        await self._account.json(request, scope="full")
