"""Makes a directory hold all that one address can, and prints the server's peak memory.

Usage: python3 benches/flood.py PORT PID, for a directory on this machine with default settings.
It needs Linux, and a hard limit of 20,000 open files. docs/performance.md has the result.
"""

import base64
import http.client
import json
import resource
import socket
import sys
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

PORT, PID = int(sys.argv[1]), int(sys.argv[2])
BULK = {"bulk": "x" * 250_000}
BRACKETS: object = {"maps": [{"": {}}] * 25_000}
# Nothing here is signed, so any key will do: this is the base point of Ed25519, as SPKI.
PUBLIC_KEY = base64.b64encode(bytes.fromhex("302a300506032b6570032100" + "58" + "66" * 31))
UPGRADE = (
    "connection: upgrade\r\nupgrade: websocket\r\nsec-websocket-version: 13\r\n"
    "sec-websocket-key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"
)
STEPS = 600


class Agent(NamedTuple):
    id: str
    key: str


def compact(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode()


def post(path: str, body: object, key: str = "") -> dict[str, str]:
    connection = http.client.HTTPConnection("127.0.0.1", PORT)
    connection.request("POST", path, compact(body), {"x-api-key": key})
    reply: dict[str, str] = json.load(connection.getresponse())
    return reply


def register() -> Agent:
    beam_id = f"{uuid.uuid4().hex}@flood.beam.directory"
    body = {"beamId": beam_id, "publicKey": PUBLIC_KEY.decode(), "description": "\U0001f600" * 4000}
    return Agent(beam_id, post("/agents/register", body)["apiKey"])


def intent(sender: Agent, to: str, payload: object, padding: object = None) -> dict[str, object]:
    header = {"v": "1", "intent": "flood", "from": sender.id, "to": to, "nonce": uuid.uuid4().hex}
    timestamp = datetime.now(UTC).isoformat()
    return {**header, "timestamp": timestamp, "payload": payload, "padding": padding}


def begin(line: str, key: str = "", headers: str = "", body: bytes = b"") -> socket.socket:
    """Sends a request, and never reads its reply."""
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.settimeout(1)
    with suppress(OSError):
        connection.connect(("127.0.0.1", PORT))
        head = f"{line} HTTP/1.1\r\nhost: flood\r\nx-api-key: {key}\r\n{headers}\r\n"
        connection.sendall(head.encode() + body)
    return connection


def send(path: str, agent: Agent, message: object) -> socket.socket:
    body = compact(message)
    return begin(f"POST {path}", agent.key, f"content-length: {len(body)}\r\n", body)


def unread_listing(agent: Agent) -> socket.socket:
    return begin(f"GET /agents/{agent.id}/mail?limit=100", agent.key)


def unread_search(_: Agent) -> socket.socket:
    return begin("GET /agents/search?limit=100")


def unfinished_upload(_: Agent) -> socket.socket:
    return begin("POST /beacon/inbox", "", "content-length: 1000000\r\n", b" " * 999_000)


def padded_intent(agent: Agent) -> socket.socket:
    return send("/intents/send", agent, intent(agent, agent.id, {}, BULK))


def brackets_by_mcp(agent: Agent) -> socket.socket:
    call = {"name": "send_intent", "arguments": {"to": agent.id, "payload": BRACKETS}}
    body = compact({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
    headers = "accept: application/json, text/event-stream\r\ncontent-type: application/json\r\n"
    return begin("POST /mcp", agent.key, f"{headers}content-length: {len(body)}\r\n", body)


def unread_socket(agent: Agent) -> socket.socket:
    """It is handed its agent's mail, and leaves a message unfinished."""
    path = f"/ws?beamId={agent.id}&shared=1&maxFrame=262144"
    connection = begin(f"GET {path}", agent.key, UPGRADE)
    with suppress(OSError):
        connection.recv(1)
        connection.sendall(b"\x81\xff" + (250_000).to_bytes(8) + bytes(4) + b" " * 249_000)
    return connection


def peak_megabytes() -> int:
    status = Path(f"/proc/{PID}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 // 10**6


def main() -> None:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    agents = [register() for _ in range(100)]
    for agent in agents * 8:
        post("/intents", intent(agent, agent.id, BULK), agent.key)

    kinds: list[Callable[[Agent], socket.socket]] = [
        unread_listing,
        unread_search,
        unfinished_upload,
        padded_intent,
        brackets_by_mcp,
        unread_socket,
    ]
    for mix in [*([kind] for kind in kinds), kinds]:
        for agent in agents:
            # After a poll it takes live intents for 30 seconds, and reads none.
            begin(f"GET /agents/{agent.id}/inbox?limit=1", agent.key).close()
        held = [kind(agents[step % len(agents)]) for step in range(STEPS) for kind in mix]
        time.sleep(1)
        print(f"{peak_megabytes():5} MB after", ", ".join(kind.__name__ for kind in mix))
        for connection in held:
            connection.close()
        time.sleep(1)


main()
