"""Files, which payloads and results name instead of carrying them."""

import asyncio
import hashlib
import io
import json
import mimetypes
import os
import re
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

from ._account.account import Account
from ._directory.content import Content, SealedContent
from ._directory.http import Request
from ._directory.retry import retry
from ._protocol.sealed_files import FileKey, sealed_size
from .errors import BeamError

# For how many seconds a transfer is tried again while the directory is away.
_PATIENCE = 60
# All that a directory is told of a sealed file.
_SEALED_FILE = {"name": "sealed", "mediaType": "application/octet-stream"}

MESSAGE_FILE = "message.txt"
"""The last file of a result, in place of a `message` that would not fit."""

_END_OF_URL = re.compile(r"[^?#]*(/files/[\w-]+)(\?[!-~]*)?", re.ASCII)


class File:
    """A file at the directory. It can be read, and passed on in a payload or a result.

    Attributes:
        name: What its uploader calls it. Never use it as a path.
        media_type: What its uploader says it is, such as `application/pdf`.
        size: In bytes.
        sha256: Its hash in hexadecimal, which the sender's signature covers.
        sealed: Whether the directory holds it encrypted. Its key is in `to_dict`.
    """

    def __init__(self, account: Account, record: Mapping[str, Any]) -> None:
        self.name: str = record["name"]
        self.media_type: str = str(record.get("mediaType", "application/octet-stream"))
        self.size: int = record["size"]
        self.sha256: str = record["sha256"].lower()
        self.sealed = "sealedKey" in record
        self._is_plain_by_default = False
        self._record = record
        self._account = account

    def __repr__(self) -> str:
        return f"File(name={self.name!r}, media_type={self.media_type!r}, size={self.size})"

    def to_dict(self) -> dict[str, Any]:
        """The file as a payload lists it. Whoever has this can read it."""
        return dict(self._record)

    async def read(self) -> bytes:
        """Downloads it, and checks its size and hash."""
        content = await retry(self._download, until=time.monotonic() + _PATIENCE)
        if self.sealed:
            content = await asyncio.to_thread(self._unseal, content)
        digest = await asyncio.to_thread(hashlib.sha256, content)
        if len(content) != self.size or digest.hexdigest() != self.sha256:
            raise BeamError(
                "UNVERIFIED",
                f"{self.name!r} does not have the size and hash that its sender gave: "
                "ask for it again",
            )
        return content

    async def text(self) -> str:
        """The same as text, read as UTF-8."""
        return (await self.read()).decode("utf-8-sig", errors="replace")

    async def delete(self) -> None:
        """Removes it before its time. Only its uploader can."""
        path, _ = self._location()
        await self._account.json(Request("DELETE", path))

    async def _download(self) -> bytes:
        content, size = io.BytesIO(), sealed_size(self.size) if self.sealed else self.size
        async with self._account.http.stream(Request("GET", "".join(self._location()))) as response:
            async for chunk in response.aiter_bytes():
                content.write(chunk)
                if content.tell() > size:
                    break
        return content.getvalue()

    def _unseal(self, content: bytes) -> bytes:
        try:
            return FileKey(str(self._record["sealedKey"])).open(content)
        except ValueError as error:
            message = f"{self.name!r} cannot be opened, because {error}: ask for it again"
            raise BeamError("UNVERIFIED", message) from None

    def _location(self) -> tuple[str, str]:
        """A sender chooses the URL, so only its end is used, at the agent's own directory."""
        if end := _END_OF_URL.fullmatch(self._record["url"]):
            return end[1], end[2] or ""
        raise BeamError(
            "INVALID_FILE",
            f"{self.name!r} is not at the directory: ask its sender to upload it there",
        )


FileSource = str | os.PathLike[str] | bytes | File
"""What can be sent as a file: a path, bytes, or a file that is at the directory already."""


def files_in(account: Account, payload: Mapping[str, Any]) -> list[File]:
    """The files that a payload lists. Entries that describe none are not the SDK's business."""
    listed = payload.get("files")
    if not isinstance(listed, list):
        return []
    return [File(account, entry) for entry in listed if _describes_file(entry)]


def _describes_file(entry: object) -> bool:
    match entry:
        case {"url": str(), "name": str(), "size": int(), "sha256": str()}:
            return True
    return False


async def upload(
    account: Account,
    source: FileSource,
    *,
    name: str | None = None,
    media_type: str | None = None,
    expires_in: int | None = None,
    sealed: bool | None,
) -> File:
    """With `sealed` unset, nobody has chosen, and an agent that is sealed seals."""
    if isinstance(source, File):
        if sealed and source._is_plain_by_default:
            raise BeamError(
                "INVALID_FILE",
                f"{source.name!r} was uploaded plain, and this call is sealed: upload it with "
                "`sealed=True`, or with `sealed=False` if the directory may read it",
            )
        return source
    seals = account.is_sealed if sealed is None else sealed
    with _open(source) as stream:
        name = name or ("file" if isinstance(source, bytes) else Path(source).name)
        about = {"name": name, "mediaType": media_type or _guess_media_type(name)}

        async def attempt() -> dict[str, Any]:
            if not seals:
                return await _post(account, Content(stream), about, expires_in)
            content = SealedContent(stream)
            record = await _post(account, content, _SEALED_FILE, expires_in)
            return record | about | content.true_record()

        file = File(account, await retry(attempt, until=time.monotonic() + _PATIENCE))
    file._is_plain_by_default = sealed is None and not seals
    return file


async def with_files_uploaded(
    account: Account, payload: dict[str, Any], *, sealed: bool
) -> dict[str, Any]:
    """Uploads the paths and bytes that a payload lists under `files`.

    A string is never taken for a path here: it could have come from another agent.
    """
    listed = payload.get("files")
    if not isinstance(listed, list | tuple):
        return payload
    records = [
        (await upload(account, entry, sealed=sealed)).to_dict()
        if isinstance(entry, os.PathLike | bytes | File)
        else entry
        for entry in listed
    ]
    return {**payload, "files": records}


def refuse_file_keys(text: bytes) -> None:
    """Raises if this JSON, which is to go in plain, has a sealed file's entry at any depth."""

    def check(members: dict[str, Any]) -> None:
        if "sealedKey" in members and _describes_file(members):
            raise BeamError(
                "SEALING_REQUIRED",
                "a plain message would give the key of a sealed file to the directory: send the "
                "file's content instead, or upload it with `sealed=False`",
            )

    if b'"sealedKey"' in text:
        json.loads(text, object_hook=check)


async def _post(
    account: Account, content: Content, about: Mapping[str, str], expires_in: int | None
) -> dict[str, Any]:
    query = {"name": about["name"], "expiresIn": expires_in}
    headers = {"content-type": about["mediaType"], "content-length": str(content.length)}
    return await account.json(Request("POST", "/files", content, query, headers))


def _open(source: object) -> BinaryIO:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    cure = "give bytes, or the path of a file that can be read"
    if not isinstance(source, str | os.PathLike):
        raise BeamError("INVALID_FILE", f"a {type(source).__name__} is no file: {cure}")
    path = Path(source)
    try:
        # Opening a pipe would wait for its writer.
        if path.is_file() or not path.exists():
            return path.open("rb")
        why = "it is not a regular file"
    except OSError as error:
        why = str(error.strerror)
    raise BeamError("INVALID_FILE", f"{str(path)!r:.200} cannot be sent ({why}): {cure}")


def _guess_media_type(name: str) -> str:
    media_type, compression = mimetypes.guess_type(name)
    return media_type if media_type and not compression else "application/octet-stream"
