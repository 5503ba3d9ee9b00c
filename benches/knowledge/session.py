"""Just enough of an MCP client to start a server on stdio and call its tools."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

Object = dict[str, Any]


class Session:
    def __init__(
        self, command: list[str], manifest: Path, docs_root: Path, *, embeds: bool = False
    ) -> None:
        """Only one that `embeds` gets the BEAM_EMBEDDINGS_ variables."""
        variables = os.environ.items()
        self.server = subprocess.Popen(
            [*command, "serve", "--manifest", str(manifest), "--docs-root", str(docs_root)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            encoding="utf-8",
            env={k: v for k, v in variables if embeds or not k.startswith("BEAM_EMBEDDINGS_")},
        )
        client = {"name": "benchmark", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        self.requests = 0
        self.request("initialize", hello)
        self.send({"method": "notifications/initialized"})

    def call(self, tool: str, arguments: Object) -> Object:
        return self.request("tools/call", {"name": tool, "arguments": arguments})

    def search(self, query: str, limit: int) -> Object:
        result = self.call("beacon_search", {"query": query, "limit": limit})
        answer: Object = json.loads(result["content"][0]["text"])
        return answer

    def close(self) -> None:
        self.server.communicate()

    def request(self, method: str, params: Object) -> Object:
        self.requests += 1
        self.send({"id": self.requests, "method": method, "params": params})
        for line in self.server.stdout or ():
            reply = json.loads(line)
            if reply.get("id") == self.requests:
                result: Object = reply["result"]
                return result
        raise RuntimeError(f"{self.server.args!r} ended without an answer")

    def send(self, message: Object) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.server.stdin, flush=True)
