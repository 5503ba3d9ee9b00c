"""Runs beacon-skill's own command line, on loopback and on a free port.

Two more commands reach library code that the command line offers only through `beacon loop`,
which calls public hosts.
"""

import json
import socket
import sys
from typing import Any

LOOPBACK = "127.0.0.1"
plain_bind = socket.socket.bind


def stay_on_loopback(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event in ("socket.bind", "socket.connect", "socket.sendto"):
        host = arguments[1][0]
    else:
        return
    if host not in (LOOPBACK, "::1"):
        raise SystemExit(f"{event} to {host} would leave loopback")


def bind_to_a_free_port(self: socket.socket, address: tuple[str, int]) -> None:
    """The package refuses port 0 for UDP, and never says which port it got for HTTP."""
    plain_bind(self, (address[0], 0))
    if address[0] == LOOPBACK:
        if self.type == socket.SOCK_STREAM:
            self.listen()
        print(f"Listening on {LOOPBACK}:{self.getsockname()[1]} until killed.", file=sys.stderr)


def main() -> None:
    sys.addaudithook(stay_on_loopback)
    socket.socket.bind = bind_to_a_free_port
    from beacon_skill import AccordManager, cli, codec

    match sys.argv[1:]:
        case ["canonical"]:
            for line in sys.stdin.buffer:
                print(codec._canonical_json(json.loads(line)).decode())
        case ["take-accord-step", frame]:
            AccordManager().process_accord_envelope(codec.decode_envelopes(frame)[0])
        case arguments:
            cli.main(arguments)


main()
