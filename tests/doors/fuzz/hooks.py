"""Keeps generated requests on this machine, and gets them past the first checks."""

import os
import re
import uuid
from datetime import datetime, timezone
from typing import Any

import schemathesis
from schemathesis import Case, HookContext

BEAM_ID = re.compile(r"[\w-]{1,63}@([\w-]{1,63}\.)?beam\.directory", re.ASCII)
OWN_FIELDS = ("from", "sourceBeamId", "reporterBeamId")
OTHER_FIELDS = ("to", "targetBeamId", "owner")


@schemathesis.hook
def before_call(context: HookContext, case: Case, kwargs: dict[str, Any]) -> None:
    if case.path.endswith("/webhook") and case.method.upper() == "PUT":
        # The one URL that the directory calls, so it is never a generated one.
        case.body = {"url": os.environ["FUZZ_WEBHOOK"]}
    elif isinstance(case.body, dict):
        case.body = made_plausible(case.body, case.path)

    if case.query and is_positive(case.query.get("wait")):
        case.query["wait"] = 0

    # A link from an earlier reply outranks the settings, and could take the agent's key away.
    if case.path.startswith("/admin/agents/") and is_own(case.path_parameters.get("id")):
        case.path_parameters["id"] = os.environ["FUZZ_SPARE"]
    if case.path_parameters.get("keyId") == os.environ["FUZZ_KEY_ID"]:
        case.path_parameters["keyId"] = str(uuid.UUID(int=0))

    if "{peer}" in case.path:
        # Once the settings have replaced `id`, `peer` is held to its pattern while still escaped.
        case.path_parameters = {name: unescaped(it) for name, it in case.path_parameters.items()}


def is_own(agent: object) -> bool:
    return unescaped(agent) == os.environ["FUZZ_AGENT"]


def unescaped(value: object) -> object:
    return value.replace("%40", "@") if isinstance(value, str) else value


def made_plausible(body: dict[str, Any], path: str) -> dict[str, Any]:
    """Swaps well-formed values for ones that the directory knows. Malformed ones stay."""
    own = os.environ["FUZZ_AGENT"]
    other = own if path == "/acl" else "echo@beam.directory"
    known = dict.fromkeys(OWN_FIELDS, own) | dict.fromkeys(OTHER_FIELDS, other)
    body = body | {name: id for name, id in known.items() if BEAM_ID.fullmatch(str(body.get(name)))}
    # Empty examples and repeats are dropped before the rest are counted.
    if isinstance(examples := body.get("examples"), list):
        body["examples"] = [str(n) if text == "" else text for n, text in enumerate(examples)]
    # A rotation that ends the API keys would leave the rest of the run with nothing but 401.
    if body.get("revokeApiKeys") is True:
        body["revokeApiKeys"] = False
    if re.match(r"\d{4}-\d\d-\d\dT", str(body.get("timestamp"))):
        body["timestamp"] = datetime.now(timezone.utc).isoformat()
    return body


def is_positive(value: object) -> bool:
    try:
        return float(str(value)) > 0
    except ValueError:
        return False
