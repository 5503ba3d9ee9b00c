"""Opens sockets until one is refused, and prints how many were open at once.

sockets.py MOST
"""

import asyncio
import os
import secrets
import ssl
import sys

from beam_agent import Agent
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException


async def main(most: int) -> None:
    tls = ssl.create_default_context()
    base = os.environ["BEAM_URL"].replace("https:", "wss:")
    sockets: list[ClientConnection] = []
    async with Agent(f"a{secrets.token_hex(8)}@beam.directory") as agent:
        url = f"{base}/ws?beamId={agent.id}"
    try:
        while len(sockets) < most:
            sockets.append(await connect(url, ssl=tls))
    except (OSError, WebSocketException) as error:
        print(f"Refused: {error}", file=sys.stderr)
    print(sum(socket.close_code is None for socket in sockets))
    await asyncio.gather(*(socket.close() for socket in sockets))


asyncio.run(main(int(sys.argv[1])))
