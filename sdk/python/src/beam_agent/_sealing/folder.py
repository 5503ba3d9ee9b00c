"""The sealing folder, which the SDKs and the command line share; or memory in its place."""

import hashlib
import json
import os
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from .._checks import variable
from ..errors import BeamError

_T = TypeVar("_T")

STORAGE_FAILED = "INVALID_SEALING_DIR"


def entry_name(section: str, key: str) -> str:
    """Hashed, since another agent may have chosen `key`."""
    return f"{section}/{hashlib.sha256(key.encode(errors='surrogatepass')).hexdigest()}.json"


class Folder:
    """JSON objects by their relative path. Nothing is made on disk before the first write."""

    def __init__(self, named: str | os.PathLike[str] | None) -> None:
        named = named or variable("BEAM_SEALING_DIR")
        self.path = Path(named).expanduser().absolute() if named else None
        """`None` while everything is kept in memory."""
        self._memory: dict[str, tuple[bytes, float]] = {}

    def default_to(self, identity_file: Path | None) -> None:
        if identity_file and not self.path:
            self.path = identity_file.with_name(f"{identity_file.name}.sealing")

    def read(self, name: str, parse: Callable[[Any], _T]) -> _T | None:
        """What `parse` makes of the entry, if there is one. A damaged one is never overlooked."""
        if self.path:
            with self._explained("read"):
                try:
                    content = (self.path / name).read_bytes()
                except FileNotFoundError:
                    return None
        elif name in self._memory:
            content, _ = self._memory[name]
        else:
            return None
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            return parse(json.loads(content))
        raise BeamError(
            STORAGE_FAILED,
            f"{self.path}/{name} is damaged: restore it from a backup, or remove it",
        )

    def write(
        self, name: str, members: Mapping[str, object], *, replace: bool, durable: bool = True
    ) -> bool:
        """Writes the entry whole or not at all. Returns false if it exists and is to stay.

        Args:
            durable: Whether it must outlast a crash of the machine, and not only of the process.
        """
        content = json.dumps(members, indent=2).encode() + b"\n"
        if not self.path:
            if name in self._memory and not replace:
                return False
            self._memory[name] = content, time.time()
            return True
        file = self.path / name
        with self._explained("written"):
            if not file.parent.is_dir():
                for folder in (self.path, file.parent):
                    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            return _write(file, content, replace, durable)

    def remove(self, name: str) -> None:
        self._memory.pop(name, None)
        if self.path:
            with self._explained("written"):
                (self.path / name).unlink(missing_ok=True)

    def has(self, section: str) -> bool:
        """False if the section is sure to be empty."""
        return os.path.lexists(self.path / section) if self.path else bool(self._memory)

    def written_at(self, section: str) -> dict[str, float]:
        """When each entry of a section was written, by `time.time`."""
        if not self.path:
            entries = self._memory.copy().items()
            return {name: at for name, (_, at) in entries if name.startswith(f"{section}/")}
        times = {}
        with self._explained("read"):
            for file in (self.path / section).glob("*.json"):
                # Another process may be removing it.
                with suppress(FileNotFoundError):
                    times[f"{section}/{file.name}"] = file.stat().st_mtime
        return times

    @contextmanager
    def _explained(self, done: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise BeamError(
                STORAGE_FAILED,
                f"the sealing folder {self.path} cannot be {done} ({error.strerror}): let this "
                "user write to it, or name another with `sealing_dir` or BEAM_SEALING_DIR",
            ) from None


def _write(file: Path, content: bytes, replace: bool, durable: bool) -> bool:
    # A temporary file has mode 0600.
    descriptor, name = tempfile.mkstemp(dir=file.parent, suffix=".draft")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as stream:
            stream.write(content)
            stream.flush()
            if durable:
                os.fsync(descriptor)
        # Of several processes that link to one name, only the first succeeds.
        (os.replace if replace else os.link)(draft, file)
    except FileExistsError:
        return False
    finally:
        draft.unlink(missing_ok=True)
    return True
