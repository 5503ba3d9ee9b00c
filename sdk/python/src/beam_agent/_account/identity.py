"""The identity file, which the command line and the published clients share."""

import json
import os
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .._checks import parse_id, variable
from .._protocol.keys import PrivateKey, parse_public_key
from ..errors import BeamError

IdentitySource = str | os.PathLike[str] | Mapping[str, str]

# The command line's default. It holds one agent, and a folder may have several.
_COMMAND_LINE_FILE = Path("beam.identity.json")
_NAME_ANOTHER = "name another file with `identity` or BEAM_IDENTITY"


@dataclass(frozen=True, slots=True)
class Identity:
    key: PrivateKey
    file: Path | None = None
    """Where it is kept, unless the program keeps it."""


def generate_identity(beam_id: str) -> dict[str, str]:
    """What a new identity file holds, for a program that keeps its secrets elsewhere."""
    key = PrivateKey.generate()
    return {
        "beamId": parse_id(beam_id),
        "publicKeyBase64": key.public_key,
        "privateKeyBase64": key.export(),
    }


def open_identity(beam_id: str, source: IdentitySource | None) -> Identity:
    """The identity from `source`, or from where it is by default. A missing file is made."""
    if isinstance(source, Mapping):
        return Identity(_key_in(source, beam_id, "the identity that was given"))
    named = source or variable("BEAM_IDENTITY") or _default_file(beam_id)
    if isinstance(named, str) and named.lstrip().startswith("{"):
        raise _invalid("`identity` or BEAM_IDENTITY holds JSON: give a path, or parse the JSON")
    file = Path(named).expanduser().absolute()
    if not os.path.lexists(file):
        _create(file, generate_identity(beam_id))
    return _read(file, beam_id)


def next_file(file: Path) -> Path:
    """Where a rotation keeps the new key until the directory has it, as the command line does."""
    file = file.resolve()
    return file.with_name(f"next.{file.name}")


def _default_file(beam_id: str) -> Path:
    with suppress(BeamError):
        _read(_COMMAND_LINE_FILE, beam_id)
        return _COMMAND_LINE_FILE
    return Path(f"{beam_id}.identity.json")


def _create(file: Path, content: Mapping[str, str]) -> None:
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A temporary file has mode 0600. A link to it appears whole or not at all, so processes
        # that start together all get the key of the first.
        with tempfile.NamedTemporaryFile("w", dir=file.parent, suffix=file.name) as draft:
            print(json.dumps(content, indent=2), file=draft, flush=True)
            os.fsync(draft.fileno())
            with suppress(FileExistsError):
                os.link(draft.name, file)
    except OSError as error:
        raise _invalid(
            f"the identity file {file} cannot be written ({error.strerror}): "
            f"let this user write to its folder, or {_NAME_ANOTHER}"
        ) from None


def _read(file: Path, beam_id: str) -> Identity:
    name = f"the identity file {file}"
    try:
        content = json.loads(file.read_bytes())
    except OSError as error:
        raise _invalid(
            f"{name} cannot be read ({error.strerror}): let this user read it, or {_NAME_ANOTHER}"
        ) from None
    except ValueError:
        # Not raised from here, since the parser's error holds the text.
        content = None
    return Identity(_key_in(content, beam_id, name), file)


def _key_in(content: object, beam_id: str, name: str) -> PrivateKey:
    cure = "restore it from a backup, or remove it and choose a new ID"
    match content:
        case {
            "beamId": str(owner),
            "publicKeyBase64": str(public),
            "privateKeyBase64": str(private),
        } | {
            "beam_id": str(owner),
            "public_key_base64": str(public),
            "private_key_base64": str(private),
        }:
            owner = owner.strip().lower()
        case _:
            fields = "beamId, publicKeyBase64 and privateKeyBase64"
            raise _invalid(f"{name} is not JSON with {fields}: {cure}")
    if owner != beam_id:
        raise _invalid(f"{name} belongs to {owner}, not {beam_id}: use that ID, or {_NAME_ANOTHER}")
    with suppress(ValueError):
        key = PrivateKey.parse(private)
        if key.public_key == parse_public_key(public):
            return key
    raise _invalid(f"{name} does not hold a pair of Ed25519 keys: {cure}")


def _invalid(message: str) -> BeamError:
    return BeamError("INVALID_IDENTITY", message)
