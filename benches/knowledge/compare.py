"""Runs this implementation and `archolith-beacon` on the same manifests, good and bad.

Both must end as tests/knowledge/cases.json says, and print the fields in fields.txt beside it.
The ordinary tests hold this implementation to the same two files, without `archolith-beacon`.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from session import Object, Session

ROOT = Path(__file__).resolve().parents[2]
PROJECT = ROOT / "knowledge/tests/kiln"
PINNED = ROOT / "tests/knowledge"

# A diagnostic's line is ours alone, and the rest of a draft's report is `archolith-beacon`'s alone.
UNSHARED = (".diagnostics[].line", ".evidence[].sha256", ".omitted[].evidence_checked")

CALLS: list[tuple[str, dict[str, Any]]] = [
    ("beacon_project_overview", {"audience": "agent", "depth": "brief"}),
    ("beacon_agent_onboarding", {"task_hint": "cone", "risk_tolerance": "high"}),
    ("beacon_search", {"query": "cone", "source_types": ["docs"], "limit": 2}),
    ("beacon_search", {"query": "cone", "limit": "3"}),
    ("beacon_search", {"query": "cone", "limit": 101}),
    ("beacon_search", {"query": "cone", "limit": -1}),
    ("beacon_search", {"query": "x" * 4097}),
    ("beacon_search", {}),
    ("beacon_explain_concept", {"concept": "cone", "depth": "simple"}),
    ("beacon_guardrails", {"task_hint": "British"}),
    ("beacon_guardrails", {"other": ""}),
    ("beacon_other", {}),
]


def fields(value: object, path: str) -> Iterator[str]:
    if any(unshared in path for unshared in UNSHARED):
        return
    if isinstance(value, dict):
        for key, member in value.items():
            yield from fields(member, f"{path}.{key}")
    elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
        for item in value:
            yield from fields(item, f"{path}[]")
    else:
        yield path


def run(command: list[str], case: Object) -> tuple[list[Any], set[str]]:
    """The exit code followed by the diagnostics' codes, and the fields that were printed."""
    with tempfile.TemporaryDirectory() as folder:
        project = Path(shutil.copytree(PROJECT, Path(folder) / "kiln"))
        manifest = project / "beacon.yaml"
        old, new = case.get("edit", ["", ""])
        manifest.write_text(manifest.read_text("utf-8").replace(old, new, 1), "utf-8")
        ended = subprocess.run(
            [*command, *case["arguments"], "--format", "json"],
            cwd=project,
            env={**os.environ, **case.get("variables", {})},
            capture_output=True,
            check=False,
        )
    printed = json.loads(ended.stdout)
    codes = [diagnostic["code"] for diagnostic in printed["diagnostics"]]
    return [ended.returncode, *codes], set(fields(printed, printed["command"]))


def check_commands(side: str, command: list[str], cases: list[Object]) -> Iterator[str]:
    printed: set[str] = set()
    for case in cases:
        outcome, its_fields = run(command, case)
        printed |= its_fields
        if outcome != case.get(side, case["outcome"]):
            yield f"{side}: {case['name']}: {outcome}"
    pinned = set((PINNED / "fields.txt").read_text("utf-8").split())
    yield from (f"{side} lacks {field}" for field in sorted(pinned - printed))
    yield from (f"{side} adds {field}" for field in sorted(printed - pinned))


def shapes_of_answers(command: list[str]) -> Iterator[Any]:
    session = Session(command, PROJECT / "beacon.yaml", PROJECT)
    for tool, arguments in CALLS:
        result = session.call(tool, arguments)
        if result.get("isError"):
            yield "an error"
        else:
            answer = json.loads(result["structuredContent"]["result"])
            yield answer.get("error", {}).get("code"), set(fields(answer, tool))
    session.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ours", required=True, help="such as 'beam-directory knowledge'")
    parser.add_argument("--original", required=True, help="such as 'beacon'")
    options = parser.parse_args()
    ours, original = shlex.split(options.ours), shlex.split(options.original)
    cases = json.loads((PINNED / "cases.json").read_text("utf-8"))

    faults = [*check_commands("ours", ours, cases), *check_commands("original", original, cases)]
    shapes = zip(CALLS, shapes_of_answers(ours), shapes_of_answers(original), strict=True)
    faults += [f"{call[0]}: {one} and {other}" for call, one, other in shapes if one != other]
    if faults:
        sys.exit("\n".join(faults))
    meant = sum("original" in case for case in cases)
    print(f"{len(cases) - meant} cases and {len(CALLS)} calls agree; {meant} differ on purpose")


if __name__ == "__main__":
    main()
