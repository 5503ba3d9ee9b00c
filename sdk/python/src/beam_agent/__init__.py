"""Write AI agents that find, call and stream to each other through a Beam directory."""

from ._account.access import Delegations, Rules
from ._account.domain import Domain
from ._account.identity import generate_identity
from ._account.keys import Keys
from ._receiving.inbox import Inbox
from ._receiving.intent import Intent
from ._receiving.results import Answer
from ._receiving.task import Handler, Task
from ._receiving.webhook import Webhook
from ._sending.call import Call
from ._sending.progress import Progress
from ._sending.result import Result
from ._sending.thread import Thread
from ._version import __version__
from .agent import Agent
from .errors import BeamError, Failure
from .files import File, FileSource
from .published import serve
from .records import (
    AgentRecord,
    ApiKeyRecord,
    Delegation,
    DomainCheck,
    FoundAgent,
    HistoryEntry,
    IntentStatus,
    KeyRecord,
    NewApiKey,
    Rule,
    WaitingMail,
)

__all__ = [
    "Agent",
    "AgentRecord",
    "Answer",
    "ApiKeyRecord",
    "BeamError",
    "Call",
    "Delegation",
    "Delegations",
    "Domain",
    "DomainCheck",
    "Failure",
    "File",
    "FileSource",
    "FoundAgent",
    "Handler",
    "HistoryEntry",
    "Inbox",
    "Intent",
    "IntentStatus",
    "KeyRecord",
    "Keys",
    "NewApiKey",
    "Progress",
    "Result",
    "Rule",
    "Rules",
    "Task",
    "Thread",
    "WaitingMail",
    "Webhook",
    "__version__",
    "generate_identity",
    "serve",
]
