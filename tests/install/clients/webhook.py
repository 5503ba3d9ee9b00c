"""An agent takes a live intent at a webhook with TLS, and answers it.

webhook.py ADDRESS CERTIFICATE KEY
"""

import asyncio
import secrets
import ssl
import sys
from http.client import parse_headers
from io import BytesIO

from beam_agent import Agent, BeamError

PORT = 8443


async def main(address: str, certificate: str, key: str) -> None:
    org = f"hook-{secrets.token_hex(4)}.beam.directory"
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)

    async with Agent(f"hooked@{org}") as hooked, Agent(f"caller@{org}") as caller:
        secret = await hooked.webhook.set(f"https://{address}:{PORT}/")

        async def receive(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            await reader.readline()
            headers = parse_headers(BytesIO(await reader.readuntil(b"\r\n\r\n")))
            body = await reader.readexactly(int(headers["content-length"]))
            intent = hooked.webhook.read(body, dict(headers), secret)
            writer.write(b"HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n")
            writer.close()
            await hooked.inbox.answer(intent.nonce, {"heard": intent.payload["word"]})

        async with await asyncio.start_server(receive, address, PORT, ssl=tls):
            word = secrets.token_hex()
            result = await caller.call(hooked.id, "listen", {"word": word}, live=True, timeout=30)
    assert result["heard"] == word, result


try:
    asyncio.run(main(*sys.argv[1:]))
except BeamError as error:
    sys.exit(f"{error.code}: {error}")
