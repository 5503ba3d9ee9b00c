"""A DNS server on loopback, which knows TXT records."""

import struct
import threading
from socketserver import BaseRequestHandler, UDPServer

_TXT = 16
_ANSWERED, _NO_SUCH_NAME = 0x8180, 0x8183


class NameServer(UDPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.txt = {}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01]).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseRequestHandler):
    def handle(self):
        query, udp = self.request
        labels, at = [], 12
        while length := query[at]:
            labels.append(query[at + 1 : at + 1 + length].decode())
            at += 1 + length
        text = self.server.txt.get(".".join(labels).lower(), "").encode()
        flags = _ANSWERED if text else _NO_SUCH_NAME
        reply = query[:2] + struct.pack("!5H", flags, 1, bool(text), 0, 0) + query[12 : at + 5]
        if text:
            reply += struct.pack("!3HIHB", 0xC00C, _TXT, 1, 60, len(text) + 1, len(text)) + text
        udp.sendto(reply, self.client_address)
