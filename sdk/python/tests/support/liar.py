"""A directory that lies: an HTTP proxy in front of the real one, which rewrites its replies."""

import json
import re
from contextlib import contextmanager
from urllib.parse import urlsplit

import httpx2

from .website import website


class Liar:
    def __init__(self, client):
        self.url = None
        self.requests = []
        """Each as its method and path."""
        self.seen = bytearray()
        """Every URL and body that has passed, either way."""
        self.down = set()
        """Paths that are answered with 503."""
        self.unknown = set()
        """Paths that are answered with 404."""
        self._client = client
        self._rewrites = {}

    def rewrite(self, path, change):
        """Replies to a `GET` of a path that matches become `change(body)`."""
        self._rewrites[path] = change

    def rewrite_json(self, path, change):
        self.rewrite(path, lambda body: json.dumps(change(json.loads(body))).encode())

    def rewrite_record(self, name, **members):
        self.rewrite_json(f"/agents/{name}", lambda record: record | members)

    def rewrite_reports(self, change):
        """`change` takes and gives the list of all the reports of a task."""

        def rewrite(body):
            *reports, end = map(json.loads, re.findall(rb"^data: ?(.*)$", body, re.MULTILINE))
            events = [*(("progress", report) for report in change(reports)), ("end", end)]
            return "".join(
                f"event: {kind}\nid: {number}\ndata: {json.dumps(data)}\n\n"
                for number, (kind, data) in enumerate(events, 1)
            ).encode()

        self.rewrite("/intents/.*/events", rewrite)

    def be_honest(self):
        self._rewrites.clear()
        self.down.clear()
        self.unknown.clear()

    def respond(self, request, body):
        path = urlsplit(request.path).path
        self.requests.append(f"{request.command} {path}")
        if path in self.down:
            return 503, "text/plain", []
        if path in self.unknown:
            return 404, "application/json", [b'{"errorCode":"NOT_FOUND","error":"unknown"}']
        headers = request.headers.items()
        reply = self._client.request(request.command, request.path, content=body, headers=headers)
        content = reply.content
        self.seen += request.path.encode() + body + content
        for pattern, change in self._rewrites.items():
            if request.command == "GET" and reply.is_success and re.fullmatch(pattern, path):
                content = change(content)
        return reply.status_code, reply.headers.get("content-type", "text/plain"), [content]


@contextmanager
def lying_directory(target):
    """It passes no WebSocket, and a stream only once that has ended."""
    with httpx2.Client(base_url=target, trust_env=False, timeout=60) as client:
        liar = Liar(client)
        with website(liar.respond) as liar.url:
            yield liar
