"""A TCP proxy in front of a directory, which shows what passes and can disturb it."""

import asyncio
from contextlib import suppress
from urllib.parse import urlsplit

from websockets.frames import Frame, Opcode


class Proxy:
    def __init__(self, target, tls=None):
        self.sent = bytearray()
        self.received = bytearray()
        self.lose_reply_to = None
        """The start of a request that gets through once, while its connection breaks."""
        self.lose_socket_messages = False
        self.replies_flow = asyncio.Event()
        """While this is clear, what the directory sends is held back."""
        self.replies_flow.set()
        self._target = urlsplit(target)
        self._tls = tls
        self._sockets = []
        self._relays = set()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._relay, "127.0.0.1", 0, ssl=self._tls)
        scheme = "https" if self._tls else "http"
        self.url = f"{scheme}://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for relay in self._relays:
            relay.cancel()
        await asyncio.gather(*self._relays, return_exceptions=True)

    def inject(self, text):
        """Adds a message from the directory to the latest WebSocket, which must be quiet."""
        self._sockets[-1].write(Frame(Opcode.TEXT, text.encode()).serialize(mask=False))

    def cut_sockets(self):
        self.lose_socket_messages = False
        while self._sockets:
            self._sockets.pop().close()

    async def _relay(self, from_agent, to_agent):
        self._relays.add(asyncio.current_task())
        doomed = False

        async def up():
            nonlocal doomed
            while data := await from_agent.read(65536):
                self.sent += data
                if data.startswith(b"GET /ws"):
                    self._sockets.append(to_agent)
                if self.lose_reply_to and data.startswith(self.lose_reply_to):
                    self.lose_reply_to, doomed = None, True
                if not (self.lose_socket_messages and to_agent in self._sockets):
                    to_directory.write(data)

        async def down():
            while (data := await from_directory.read(65536)) and not doomed:
                self.received += data
                await self.replies_flow.wait()
                to_agent.write(data)

        directions, ends = [], [to_agent]
        with suppress(asyncio.CancelledError):
            address = self._target.hostname, self._target.port
            from_directory, to_directory = await asyncio.open_connection(*address)
            ends.append(to_directory)
            directions += [asyncio.create_task(up()), asyncio.create_task(down())]
            await asyncio.wait(directions, return_when=asyncio.FIRST_COMPLETED)
        for end in ends:
            end.close()
        for direction in directions:
            direction.cancel()
        await asyncio.gather(*directions, return_exceptions=True)
