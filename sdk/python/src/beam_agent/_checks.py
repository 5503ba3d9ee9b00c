"""Checks of what a program passes in, with errors that name the cure."""

import math
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ._protocol import names
from ._protocol.exact_json import NotJSONError
from .errors import BeamError

# What a socket's message of 256 KiB leaves for the frame or the report in it.
MAX_FRAME_BYTES = 256 * 1024 - 64

_MAX_PATH_CHARS = 120


def parse_id(text: str) -> str:
    """The ID as the directory spells it: trimmed and in lower case."""
    beam_id = _tidy(text)
    if names.is_beam_id(beam_id):
        return beam_id
    raise BeamError(
        "INVALID_ID",
        f"{text!r:.200} is no Beam ID: write agent@org.beam.directory or agent@beam.directory, "
        "with 1 to 63 of a-z, 0-9, _ and - in each name",
    )


def parse_name(text: str) -> str:
    """The same for another agent, which may also be named by its address."""
    name = _tidy(text)
    if names.is_beam_id(name) or names.is_address(name):
        return name
    raise BeamError(
        "INVALID_ID",
        f"{text!r:.200} is no Beam ID or address: write agent@org.beam.directory, "
        "agent@beam.directory or agent@example.com, with 1 to 63 of a-z, 0-9, _ and - in each "
        "name, and a domain of up to 58 characters without _",
    )


def _tidy(text: str) -> str:
    return names.tidy(str(text).lstrip("\ufeff"))


def check_flag(name: str, value: object) -> None:
    """A text such as "false", from a variable, must not pass for a choice."""
    if value is not None and not isinstance(value, bool):
        raise BeamError("INVALID_OPTION", f"`{name}` must be True or False")


def check_range(name: str, value: float, least: float, most: float = math.inf) -> None:
    if not (isinstance(value, int | float) and math.isfinite(value) and least <= value <= most):
        span = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
        raise BeamError("INVALID_OPTION", f"`{name}` must be a number {span}")


def variable(name: str) -> str | None:
    """An environment variable unless it is blank, without the quotes that `--env-file` leaves."""
    return os.environ.get(name, "").strip().strip("\"'") or None


def as_object(name: str, value: object) -> dict[str, Any]:
    """A copy of `value`, which may be changed."""
    if value is None:
        return {}
    if isinstance(value, dict | Mapping):
        return dict(value)
    raise BeamError(
        "INVALID_PAYLOAD",
        f"the {name} is of type {type(value).__name__}, and must be a JSON object: "
        "put it in a dict",
    )


@contextmanager
def writing_json(name: str, member: str) -> Iterator[None]:
    """Explains a value without a JSON form in the `member` of a frame, which people call `name`."""
    try:
        yield
    except NotJSONError as error:
        place = name + error.path.removeprefix(f"[{member!r}]")[:_MAX_PATH_CHARS]
        raise BeamError(
            "INVALID_PAYLOAD",
            f"the {name} is not JSON, because {place} {error}: use only dicts, lists, strings, "
            "finite numbers, booleans and None, and send bytes as files",
        ) from None
