#!/usr/bin/env python3
"""Times the presence hook beside agent-beacon's, each as a whole process.

    benches/presence_hook.py target/release/beam-directory CHECKOUT

CHECKOUT is a copy of agent-beacon. The two hooks take turns against one daemon, on a free port
and with a temporary home. After every run, the daemon must have exactly the report that the event
calls for, and the hook must have warned if and only if there was a conflict. A run that
fails this, as one does that times out on a busy machine, is counted and repeated.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

WARM_UP_RUNS = 5
ATTEMPTS = 10
SESSION = "benchmark"
SCRIPT = "hooks/pretooluse.js"


@dataclass(frozen=True)
class Case:
    name: str
    tool: str
    tool_input: dict[str, str]
    reports: list[str]
    warns: bool


@dataclass(frozen=True)
class Timing:
    milliseconds: float
    repeats: int


@dataclass(frozen=True)
class Daemon:
    url: str
    environment: dict[str, str]

    def call(self, path: str, body: dict[str, str] | None = None) -> dict[str, Any]:
        data = None if body is None else json.dumps(body).encode()
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(self.url + path, data) as reply:
            answer: dict[str, Any] = json.load(reply)
        return answer


@contextmanager
def daemon_of(binary: Path, home: Path) -> Iterator[Daemon]:
    environment = {"PATH": os.environ["PATH"], "HOME": str(home)}
    command = [str(binary), "presence", "serve", "--port", "0"]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            greeting = process.stderr.readline() if process.stderr else ""
            address = re.search(r"http://127\.0\.0\.1:(\d+)", greeting)
            if address is None:
                sys.exit(f"the daemon did not start: {greeting}")
            yield Daemon(address[0], environment | {"BEACON_PORT": address[1]})
        finally:
            process.terminate()


def original_hook(checkout: Path, home: Path) -> list[str]:
    """From a copy without the daemon, which a hook that times out would start and leave behind."""
    left_out = shutil.ignore_patterns("daemon.js", ".git")
    copy = shutil.copytree(checkout, home / "agent-beacon", ignore=left_out)
    return ["node", str(copy / SCRIPT)]


def cases(free: Path, taken: Path) -> list[Case]:
    def edit(file: Path) -> dict[str, str]:
        return {"file_path": str(file), "old_string": "a\n" * 200, "new_string": "b\n" * 200}

    return [
        Case("edit", "Edit", edit(free), ["editing"], warns=False),
        Case("edit, with a conflict", "Edit", edit(taken), ["editing"], warns=True),
        Case("git, with a conflict", "Bash", {"command": "git stash"}, ["git:stash"], warns=True),
        Case("other command", "Bash", {"command": "grep -rn cart . | head"}, [], warns=False),
    ]


def measure(hook: list[str], case: Case, daemon: Daemon, repository: Path) -> Timing:
    event = {
        "hook_event_name": "PreToolUse",
        "session_id": SESSION,
        "cwd": str(repository),
        "tool_name": case.tool,
        "tool_input": case.tool_input,
    }
    stdin = json.dumps(event).encode()
    for repeats in range(ATTEMPTS):
        started = time.perf_counter()
        printed = subprocess.check_output(hook, input=stdin, env=daemon.environment)
        elapsed = time.perf_counter() - started

        activities = daemon.call("/activity")["activities"]
        reports = [activity["action"] for activity in activities if activity["actor"] == SESSION]
        daemon.call("/clear", {"actor": SESSION})
        if reports == case.reports and (b"additionalContext" in printed) == case.warns:
            return Timing(elapsed * 1000, repeats)
    sys.exit(f"{case.name}: {hook} reported {reports} and printed {printed!r}")


def summary(times: list[float]) -> str:
    return f"{statistics.median(times):.1f} ({statistics.quantiles(times, n=20)[-1]:.1f})"


def row(case: Case, rounds: list[list[Timing]]) -> str:
    by_hook = list(zip(*rounds, strict=True))
    ours, theirs = ([run.milliseconds for run in runs] for runs in by_hook)
    ratio = statistics.median(ours) / statistics.median(theirs)
    repeated = " and ".join(str(sum(run.repeats for run in runs)) for runs in by_hook)
    return f"| {case.name} | {summary(ours)} | {summary(theirs)} | {ratio:.3f} | {repeated} |"


def main() -> None:
    parser = argparse.ArgumentParser(description="Times the presence hook beside agent-beacon's.")
    parser.add_argument("binary", type=Path, help="beam-directory")
    parser.add_argument("checkout", type=Path, help="a copy of agent-beacon")
    parser.add_argument("--runs", type=int, default=100, help="of each hook in each case")
    arguments = parser.parse_args()
    binary, script = arguments.binary.resolve(), arguments.checkout / SCRIPT
    if not (binary.is_file() and script.is_file() and arguments.runs > 1):
        parser.error(f"{binary} and {script} must exist, and --runs must be at least 2")

    with tempfile.TemporaryDirectory() as home, daemon_of(binary, Path(home)) as daemon:
        hooks = [[str(binary), "presence", "hook"], original_hook(arguments.checkout, Path(home))]
        repository = Path(home, "shop").resolve()
        subprocess.run(["git", "init", "--quiet", repository], env=daemon.environment, check=True)
        free, taken = repository / "free.rs", repository / "taken.rs"
        print("| Event | This hook, median (p95) ms | agent-beacon | Ratio | Runs repeated |")
        print("|---|---|---|---|---|")
        for case in cases(free, taken):
            daemon.call("/report", {"actor": "other", "action": "editing", "target": str(taken)})
            rounds = [
                [measure(hook, case, daemon, repository) for hook in hooks]
                for _ in range(WARM_UP_RUNS + arguments.runs)
            ]
            print(row(case, rounds[WARM_UP_RUNS:]))


if __name__ == "__main__":
    main()
