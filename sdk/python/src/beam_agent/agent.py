"""One agent at one directory."""

import asyncio
import logging
import os
import uuid
from collections.abc import Callable, Iterable, Mapping
from contextlib import AsyncExitStack, nullcontext
from typing import Any, TypeVar

from ._account.access import Delegations, Rules
from ._account.account import Account
from ._account.domain import Domain
from ._account.encryption import begin_sealing
from ._account.identity import IdentitySource
from ._account.keys import Keys
from ._account.registration import register
from ._checks import check_flag, check_range, parse_id, parse_name, variable
from ._directory.directory import Directory
from ._directory.find import find
from ._directory.http import Request
from ._directory.url import DEFAULT_URL, parse_url
from ._directory.wire import camel_case, to_record, without_none
from ._receiving.handlers import ANY_INTENT
from ._receiving.inbox import Inbox
from ._receiving.intake import Intake
from ._receiving.task import Handler
from ._receiving.webhook import Webhook
from ._receiving.worker import Worker, WorkerOptions
from ._sealing.folder import Folder
from ._sealing.store import SealingStore
from ._sending.call import Call
from ._sending.result import Result
from ._sending.route import accept_keys
from ._sending.sender import DEFAULT_TIMEOUT, Sender
from ._sending.thread import Thread
from ._signals import on_termination
from .errors import BeamError
from .files import File, FileSource, upload
from .records import AgentRecord, FoundAgent, Visibility

logger = logging.getLogger(__name__)

_Handler = TypeVar("_Handler", bound=Handler)
_Agent = TypeVar("_Agent", bound="Agent")


class Agent:
    """One agent at one directory. It calls other agents, and answers them with its handlers.

    Example:
        agent = Agent("greeter@beam.directory")

        @agent.on("greet")
        async def greet(task: Task) -> str:
            return f"Hello, {task.sender}!"

        agent.run()

    Attributes:
        id: The agent's Beam ID.
        url: The directory's URL. It holds no secret.
    """

    def __init__(
        self,
        id: str,
        *,
        url: str | None = None,
        identity: IdentitySource | None = None,
        invitation: str | None = None,
        display_name: str | None = None,
        description: str | None = None,
        capabilities: Iterable[str] | None = None,
        examples: Iterable[str] | None = None,
        logo_url: str | None = None,
        website: str | None = None,
        visibility: Visibility | None = None,
        shared: bool = False,
        concurrency: int = 64,
        lease: float = 60,
        shutdown_grace: float = 30,
        sealed: bool = False,
        sealing_dir: str | os.PathLike[str] | None = None,
        keep_keys_days: float = 30,
    ) -> None:
        """Checks the arguments. Nothing is read or sent before the agent starts.

        A field of the profile that is left out stays as the directory has it. Times are in seconds.

        Args:
            id: Such as `research@harbor.beam.directory`.
            url: The directory. By default `BEAM_URL`, else `http://127.0.0.1:3100`.
            identity: The path of the identity file, which is made if it is missing; or such a
                file's content. By default `BEAM_IDENTITY`, else `{id}.identity.json`.
            invitation: Admits a new agent to a claimed org, or to a directory that is by
                invitation only.
            capabilities: By default, the names of the intents that it has handlers for.
            examples: Up to 10 requests that it is good for, by which `find` also finds it.
            shared: Makes the processes of this agent one pool. Without it, the newest replaces
                the others.
            concurrency: How many handlers may run at once.
            lease: How long a task stays this process's after it was last heard from.
            shutdown_grace: How long closing waits for the tasks that it has been handed.
            sealed: Publishes an encryption key, and takes only intents that are sealed to it.
            sealing_dir: Where encryption keys and pins are kept. By default `BEAM_SEALING_DIR`,
                else the identity file's path with `.sealing` added, else in memory.
            keep_keys_days: How long a replaced encryption key is kept: as long as mail may wait.
        """
        check_range("concurrency", concurrency, 1, 65_536)
        check_range("lease", lease, 5, 3600)
        check_range("shutdown_grace", shutdown_grace, 0)
        check_range("keep_keys_days", keep_keys_days, 0, 36_500)
        check_flag("sealed", sealed)
        self.id = parse_id(id)
        self.url = parse_url(url if url is not None else variable("BEAM_URL") or DEFAULT_URL)

        self._identity = identity
        self._registration = {
            "invitation": invitation and invitation.strip(),
            "displayName": display_name,
            "description": description,
            "capabilities": _as_list(capabilities),
            "examples": _as_list(examples),
            "logoUrl": logo_url,
            "website": website,
            "visibility": visibility,
        }
        self._options = WorkerOptions(shared, concurrency, lease, shutdown_grace)
        self._handlers: dict[str, Handler] = {}
        directory = Directory(self.url)
        store = SealingStore(Folder(sealing_dir), directory, keep_keys_days)
        self._account = Account(self.id, directory, store, is_sealed=sealed)
        self._sender = Sender(self._account)
        self._intake = Intake(self._account)
        self._starting_or_closing = asyncio.Lock()
        self._closers: AsyncExitStack | None = None
        self._listening: asyncio.Task[BeamError | None] | None = None

        self.inbox = Inbox(self._account, self._intake)
        self.webhook = Webhook(self._account, self._intake)
        self.rules = Rules(self._account)
        self.delegations = Delegations(self._account)
        self.keys = Keys(self._account)
        self.domain = Domain(self._account)

    def __repr__(self) -> str:
        return f"Agent({self.id!r}, url={self.url!r})"

    @property
    def address(self) -> str | None:
        """Its name at every directory, once it has started, if its org federates."""
        return self._account.address

    def on(self, intent: str) -> Callable[[_Handler], _Handler]:
        """A decorator for the handler of the intents of this name, or with `*` of all others.

        A handler takes a `Task`, and returns a dict, a string or nothing. What it raises is a
        failed result. A plain function runs in a thread.
        """
        if not isinstance(intent, str):
            raise TypeError('name the intent, as in `@agent.on("greet")`')

        def add(handler: _Handler) -> _Handler:
            self._handlers[intent] = handler
            if self._closers and not self._listening:
                self._listen(self._closers, Worker(self._account, self._handlers, self._options))
            return handler

        return add

    def run(self) -> None:
        """Answers intents until SIGTERM or Ctrl-C, and then finishes those that it has."""
        asyncio.run(self.serve())

    async def serve(self, *, handle_signals: bool = True) -> None:
        """The same as `run`, in a loop of the program's own. It also returns on `close`.

        Raises:
            BeamError: The agent cannot start, or the directory has ended its connection for good,
                as when another process has taken its place.
        """
        if not self._handlers:
            raise RuntimeError("the agent has nothing to answer: add a handler with `@agent.on`")
        told_to_stop = asyncio.get_running_loop().create_future()
        async with self:
            assert self._listening
            listening = self._listening
            with on_termination(told_to_stop.cancel) if handle_signals else nullcontext():
                await asyncio.wait([told_to_stop, listening], return_when=asyncio.FIRST_COMPLETED)
            if listening.done() and not listening.cancelled() and (refusal := listening.result()):
                raise refusal

    async def start(self) -> None:
        """Loads or makes the identity, registers, and connects if there are handlers.

        `async with agent:` calls this, and `close` at its end.
        """
        async with self._starting_or_closing, AsyncExitStack() as closers:
            if self._closers:
                return
            closers.push_async_callback(self._account.directory.close)
            closers.push_async_callback(self._sender.close)
            await closers.enter_async_context(self._intake.running())
            # First, so that a wrong URL leaves no identity file behind.
            await self._account.directory.open()
            intents = [intent for intent in self._handlers if intent != ANY_INTENT]
            fields = without_none({"capabilities": intents or None}) | without_none(
                self._registration
            )
            await register(self._account, self._identity, fields)
            if self._account.is_sealed:
                await begin_sealing(self._account, shared=self._options.shared)
            # An agent that only calls opens no socket, which would be handed the agent's intents.
            if self._handlers:
                worker = Worker(self._account, self._handlers, self._options)
                await worker.connection.open()
                self._listen(closers, worker)
            self._closers = closers.pop_all()

    async def close(self) -> None:
        """Finishes the tasks that it has been handed, while new ones go elsewhere or wait.

        Then it disconnects, and cancels the tasks of pending `call`s. Those from `send` go on.
        """
        async with self._starting_or_closing:
            closers, self._closers = self._closers, None
            if closers:
                await closers.aclose()

    async def __aenter__(self: _Agent) -> _Agent:
        await self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def call(
        self,
        to: str,
        intent: str,
        payload: Mapping[str, Any] | None = None,
        *,
        files: Iterable[FileSource] = (),
        timeout: float = DEFAULT_TIMEOUT,
        live: bool = False,
        on_behalf_of: str | None = None,
        sealed: bool | None = None,
    ) -> Result:
        """Sends an intent, and returns its result. A call that is cancelled cancels its task.

        Args:
            to: A Beam ID or an address.
            files: Paths or bytes, which are uploaded and listed in the payload under `files`.
            timeout: The seconds until the task ends unanswered.
            live: Fails at once if the recipient or the directory is away, instead of waiting.
            on_behalf_of: The agent that has delegated this intent to the sender.
            sealed: By default it is sealed if the recipient has an encryption key. `True` fails
                without one. `False` sends it plain, unless such a key of the recipient is pinned.

        Raises:
            Failure: The recipient has answered with a failure.
            BeamError: The intent was refused, or has ended without an answer.
        """
        outgoing = await self._sender.sign(
            to,
            intent,
            payload,
            files=files,
            timeout=timeout,
            live=live,
            on_behalf_of=on_behalf_of,
            sealed=sealed,
        )
        return await self._sender.call(outgoing)

    async def send(
        self,
        to: str,
        intent: str,
        payload: Mapping[str, Any] | None = None,
        *,
        files: Iterable[FileSource] = (),
        timeout: float | None = None,
        live: bool = False,
        on_behalf_of: str | None = None,
        sealed: bool | None = None,
    ) -> Call:
        """Sends an intent as `call` does, and returns a handle once the directory has it.

        Without a `timeout`, mail waits for as long as the directory keeps mail.
        """
        outgoing = await self._sender.sign(
            to,
            intent,
            payload,
            files=files,
            timeout=timeout,
            live=live,
            on_behalf_of=on_behalf_of,
            sealed=sealed,
        )
        return await self._sender.send(outgoing)

    def follow(self, nonce: str) -> Call:
        """The task of this nonce, which the agent has sent or been sent, perhaps in another run."""
        return Call(self._account, nonce.strip())

    def thread(
        self,
        to: str,
        id: str | None = None,
        *,
        language: str | None = None,
        sealed: bool | None = None,
    ) -> Thread:
        """Begins a conversation, or with the `id` of an earlier one, goes on with that."""
        return Thread(self._sender, parse_name(to), id or str(uuid.uuid4()), language, sealed)

    async def accept_keys(self, name: str) -> None:
        """Pins the keys that the directory now gives for an agent, after a `KEY_CHANGED`.

        Ask its owner first: the directory may be the one that has changed them.
        """
        self._account.http.check_open()
        await accept_keys(self._account, parse_name(name))

    async def find(
        self,
        need: str,
        *,
        limit: int = 10,
        org: str | None = None,
        capabilities: Iterable[str] = (),
        min_trust: float | None = None,
        reachable: bool | None = None,
        online: bool | None = None,
        words: str | None = None,
    ) -> list[FoundAgent]:
        """Other agents that suit a need, which is in plain words. The best comes first.

        Args:
            capabilities: Only agents with all of these.
            reachable: Only agents that an intent would reach now, or only those that it would not.
            online: Only agents that hold a socket, or only those that do not.
            words: Only agents with all of these words in their profile.
        """
        check_range("limit", limit, 1)
        query = {
            "need": need,
            "q": words,
            "org": org,
            "capabilities": ",".join(_as_list(capabilities) or []) or None,
            "minTrustScore": min_trust,
            "reachable": reachable,
            "online": online,
        }
        return await find(self._account.read_public, query, limit=int(limit), seeker=self.id)

    async def lookup(self, id: str) -> AgentRecord | None:
        """The agent with this ID or address, if there is one."""
        return await self._account.directory.lookup(parse_name(id), self._account.read_public)

    async def upload(
        self,
        source: FileSource,
        *,
        name: str | None = None,
        media_type: str | None = None,
        expires_in: int | None = None,
        sealed: bool | None = None,
    ) -> File:
        """Stores a file at the directory, to be listed under `files` in a payload or a result.

        Args:
            name: By default that of the path.
            media_type: By default what the name suggests.
            expires_in: For how many seconds to keep it, if less than mail is kept.
            sealed: Whether to encrypt it first, which by default a sealed agent does. A sealed
                call or task takes a plain one only if this was `False`.
        """
        check_flag("sealed", sealed)
        return await upload(
            self._account,
            source,
            name=name,
            media_type=media_type,
            expires_in=expires_in,
            sealed=sealed,
        )

    async def update_profile(self, **changes: str | list[str] | None) -> AgentRecord:
        """Changes fields of the profile, named as in the constructor. `None` clears one."""
        body = {camel_case(name): value for name, value in changes.items()}
        if unknown := body.keys() - (self._registration.keys() - {"invitation"}):
            raise TypeError(f"a profile has no field {min(unknown)!r}")
        reply = await self._account.json(Request("PATCH", self._account.path("profile"), body))
        return to_record(AgentRecord, reply)

    async def delete(self) -> None:
        """Removes the agent from the directory, and closes it. The ID stays its key's."""
        await self._account.json(Request("DELETE", self._account.path()), scope="full")
        await self.close()

    def _listen(self, closers: AsyncExitStack, worker: Worker) -> None:
        async def listen() -> BeamError | None:
            try:
                await worker.connection.keep_open()
            except BeamError as error:
                logger.error("%s no longer receives intents: %s", self.id, error)
                return error
            return None

        async def disconnect() -> None:
            self._listening = None
            listening.cancel()
            await asyncio.wait([listening])
            await worker.connection.close()

        listening = self._listening = asyncio.create_task(listen())
        closers.push_async_callback(disconnect)
        # Closed first: a live intent fails with its socket, and a handler may be in a `call`.
        closers.push_async_callback(worker.finish)


def _as_list(texts: Iterable[str] | None) -> list[str] | None:
    """One text is iterable too, letter by letter."""
    if isinstance(texts, str):
        return [texts]
    return None if texts is None else list(texts)
