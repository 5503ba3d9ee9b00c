"""What a directory says about agents, intents, rules and keys."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

Scope = Literal["run", "full"]
Visibility = Literal["public", "unlisted"]


@dataclass(frozen=True, slots=True)
class AgentRecord:
    """An agent's public record."""

    beam_id: str
    display_name: str
    description: str | None
    capabilities: list[str]
    examples: list[str]
    """Requests that it says it is good for."""
    logo_url: str | None
    website: str | None
    visibility: Visibility
    public_key: str
    domain: str | None
    """The domain that it or its org has proved."""
    verified: bool
    trust_score: float
    """From 0 to 1."""
    suspended: bool
    reachable_by: Literal["socket", "poll", "webhook"] | None
    """How an intent would reach it now."""
    intents_handled: int
    created_at: datetime
    private: bool
    """Whether its org is private. Its profile is then blank for agents outside that org."""
    address: str | None = field(default=None, kw_only=True)
    """Its name at every directory, if its org federates."""
    remote: bool = field(default=False, kw_only=True)
    """Whether it is at another directory. `beam_id` then only stands in for its address."""
    encryption_key: Mapping[str, str] | None = field(default=None, kw_only=True)
    """What intents for it are sealed to, as the directory gives it: unverified."""


@dataclass(frozen=True, slots=True)
class FoundAgent(AgentRecord):
    """An agent that suits a need."""

    relevance: float
    """From 0 to 1, and 0 for an empty need. Compare it only within one search."""


@dataclass(frozen=True, slots=True)
class IntentStatus:
    """Where an intent stands."""

    nonce: str
    intent: str
    sender: str = field(metadata={"wire": "from"})
    recipient: str = field(metadata={"wire": "to"})
    status: Literal["queued", "delivered", "answered", "failed", "expired"]
    success: bool | None
    """That of its result, once it is answered."""
    note: str | None
    """The recipient's latest word on what it is doing."""
    waiting_for: str | None
    """What mail lacks that cannot be delivered as things stand."""
    error: str | None
    error_code: str | None
    sender_address: str | None = field(default=None, kw_only=True, metadata={"wire": "fromAddress"})
    """Like `recipient_address`, set if the call crosses between directories."""
    recipient_address: str | None = field(
        default=None, kw_only=True, metadata={"wire": "toAddress"}
    )


@dataclass(frozen=True, slots=True)
class HistoryEntry(IntentStatus):
    """An intent that the directory has accepted or refused."""

    at: datetime
    duration_ms: int | None
    """How long it took, once it has ended."""
    refused: bool
    """A refused intent has `failed` without becoming a task, so it cannot be followed."""
    refused_by: str | None
    """The rule that refused it. Only its recipient is told."""
    traceparent: str | None


@dataclass(frozen=True, slots=True)
class WaitingMail:
    """Mail as it is listed. It has no payload, because a listing cannot be verified."""

    nonce: str
    intent: str
    sender: str = field(metadata={"wire": "from"})
    expires_at: datetime
    sender_address: str | None = field(default=None, kw_only=True, metadata={"wire": "fromAddress"})
    """Set if the sender is at another directory."""


@dataclass(frozen=True, slots=True)
class Rule:
    """A rule on who may write to an agent."""

    id: str
    effect: Literal["allow", "deny"]
    allowed_from: str
    intent_type: str
    min_trust: float | None
    warning: str | None
    """Why it may admit more senders than was meant."""


@dataclass(frozen=True, slots=True)
class Delegation:
    """The leave of the target to speak for the source."""

    id: str
    source_beam_id: str
    target_beam_id: str
    scope: str
    """The name of the intents that it covers, or `*`."""
    expires_at: datetime


@dataclass(frozen=True, slots=True)
class KeyRecord:
    """A signing key that an agent has or had."""

    public_key: str
    status: Literal["active", "rotated", "revoked"]
    created_at: datetime
    retired_at: datetime | None
    successor: Mapping[str, str] | None = field(default=None, kw_only=True, hash=False)
    """The `text` and `signature` by which it has named the next key, if it has."""


@dataclass(frozen=True, slots=True)
class ApiKeyRecord:
    """An API key without its secret."""

    id: str
    scope: Scope
    shared: bool
    created_at: datetime
    delivery_only: bool


@dataclass(frozen=True, slots=True)
class NewApiKey(ApiKeyRecord):
    """An API key with its secret, which is shown this once."""

    api_key: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class DomainCheck:
    """Where the proof of a domain stands."""

    domain: str
    verified: bool
    txt_name: str
    """The name of the TXT record that proves it."""
    txt_value: str
    reason: Literal["no_record", "wrong_value", "dns_error"] | None
    """Why a look-up proved nothing."""
