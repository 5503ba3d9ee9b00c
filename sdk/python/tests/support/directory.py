"""The real directory, as a process on a database of its own."""

import asyncio
import os
import re
import secrets
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.parse import urlsplit

import asyncpg
import httpx2

ADMIN_TOKEN = secrets.token_hex(16)


def provided(name):
    assert name in os.environ, f"{name} is not set: scripts/test provides it"
    return os.environ[name]


class Directory:
    def __init__(self, database_url, folder, settings):
        self.url = None
        self._address = urlsplit(settings.get("BEAM_PUBLIC_URL", "//127.0.0.1:0")).netloc
        self._log = folder / "directory.log"
        self._settings = {"DATABASE_URL": database_url, "BEAM_ADMIN_TOKEN": ADMIN_TOKEN, **settings}

    def start(self):
        """Starts it, the second time on the port that it had."""
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                [provided("BEAM_TEST_BINARY"), "serve", "--listen", self._address],
                env={"BEAM_LOG_FORMAT": "json", **self._settings},
                stdout=log,
                stderr=log,
            )
        while not (found := re.search(r'"address":"([\d.:]+)"', self._log.read_text())):
            assert self._process.poll() is None, self._log.read_text()
            time.sleep(0.02)
        self._address = found[1]
        self.url = f"http://{self._address}"

    def request(self, method, path, body=None, *, api_key=None):
        """Sends a request as the operator, or as the agent that has `api_key`."""
        proof = {"x-api-key": api_key} if api_key else {"authorization": f"Bearer {ADMIN_TOKEN}"}
        reply = httpx2.request(
            method, self.url + path, json=body, headers=proof, trust_env=False, timeout=60
        )
        assert reply.is_success, reply.text
        return reply.json()

    def kill(self):
        self._process.kill()
        self._process.wait()


@contextmanager
def running_directory(folder, **settings):
    name = f"beam_python_{secrets.token_hex(8)}"
    server = provided("TEST_DATABASE_URL")
    directory = Directory(urlsplit(server)._replace(path=f"/{name}").geturl(), folder, settings)
    _execute(server, f"CREATE DATABASE {name}")
    try:
        directory.start()
        yield directory
    finally:
        directory.kill()
        _execute(server, f"DROP DATABASE {name} WITH (FORCE)")


def _execute(server, statement):
    async def execute():
        connection = await asyncpg.connect(server)
        await connection.execute(statement)
        await connection.close()

    # In a thread, which leaves the test's own loop alone.
    with ThreadPoolExecutor() as thread:
        thread.submit(asyncio.run, execute()).result()
