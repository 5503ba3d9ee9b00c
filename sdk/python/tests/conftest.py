import os
import secrets
import sys
from contextlib import AsyncExitStack

import pytest
from beam_agent import Agent
from support import REPOSITORY
from support.directory import running_directory
from support.dns import NameServer
from support.liar import lying_directory
from support.program import Program
from support.proxy import Proxy


@pytest.fixture(scope="session")
def name_server():
    with NameServer() as server:
        yield server


@pytest.fixture(scope="session")
def directory(tmp_path_factory, name_server):
    with running_directory(
        tmp_path_factory.mktemp("directory"),
        BEAM_DNS_SERVER=name_server.address,
        BEAM_MAX_FILE_BYTES="4MiB",
        BEAM_RATE_LIMITS="off",
        BEAM_WEBHOOK_ALLOW="127.0.0.1",
    ) as directory:
        yield directory


@pytest.fixture
def own_directory(tmp_path):
    """A directory that the test may kill."""
    with running_directory(tmp_path) as directory:
        yield directory


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, directory):
    """An empty working folder, and an environment that leads to the shared directory."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BEAM_URL", directory.url)
    monkeypatch.delenv("BEAM_IDENTITY", raising=False)
    monkeypatch.delenv("BEAM_SEALING_DIR", raising=False)
    return tmp_path


@pytest.fixture
def org():
    return f"org-{secrets.token_hex(4)}"


@pytest.fixture
def id_of(org):
    """An ID that no other test has."""
    return lambda name: f"{name}@{org}.beam.directory"


@pytest.fixture
async def stack():
    async with AsyncExitStack() as stack:
        yield stack


@pytest.fixture
def start(stack, id_of):
    """Starts an agent with these handlers, for as long as the test runs."""

    async def start(name, *handlers, **options):
        agent = Agent(id_of(name), **{"shutdown_grace": 0, **options})
        for handler in handlers:
            agent.on(handler.__name__)(handler)
        return await stack.enter_async_context(agent)

    return start


@pytest.fixture
async def caller(start):
    return await start("caller")


@pytest.fixture
async def proxy(stack, directory):
    return await stack.enter_async_context(Proxy(directory.url))


@pytest.fixture
def liar(directory):
    with lying_directory(directory.url) as liar:
        yield liar


@pytest.fixture
def no_recent_records(monkeypatch):
    """Each call looks its recipient up, as if ten seconds had passed."""
    monkeypatch.setattr("beam_agent._directory.recent._LIFETIME", 0)


@pytest.fixture
def launch(stack):
    """Starts a program, which is Python's if its first word ends in `.py`."""

    async def launch(*command, **variables):
        if str(command[0]).endswith(".py"):
            command = (sys.executable, *command)
            variables["PYTHONPATH"] = str(REPOSITORY / "sdk/python/src")
        program = await Program.start(command, {**os.environ, "PYTHONUNBUFFERED": "1", **variables})
        stack.push_async_callback(program.kill)
        return program

    return launch
