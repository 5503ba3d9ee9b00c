"""A directory's URL as people write it."""

from ipaddress import ip_address
from urllib.parse import quote, urlsplit

from ..errors import BeamError

DEFAULT_URL = "http://127.0.0.1:3100"


def parse_url(text: str) -> str:
    """The URL without a final slash, and without the `/k/{key}` of the published clients."""
    text = text.lstrip("\ufeff").strip()
    # Neither the errors nor their causes quote `text`, which may hold a key.
    try:
        parts = urlsplit(text if "://" in text else f"http://{text}")
        has_address = bool(parts.hostname) and parts.port != 0
    except ValueError:
        has_address = False
    if not has_address or " " in text or not text.isprintable():
        raise _invalid("has no valid host and port")
    if parts.scheme not in ("http", "https"):
        raise _invalid("must begin with http:// or https://")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise _invalid("takes no user name, query or fragment")
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.partition('/k/')[0].rstrip('/')}"


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def path(*segments: str) -> str:
    """Joins the segments so that each stays one, whatever it holds."""
    for segment in segments:
        if segment in ("", ".", ".."):
            raise BeamError("NOT_FOUND", f"{segment!r} names nothing")
    return "".join(f"/{quote(segment, safe='@:')}" for segment in segments)


def _invalid(problem: str) -> BeamError:
    return BeamError(
        "INVALID_URL",
        f"the directory's URL {problem}: set `url` or BEAM_URL to one like {DEFAULT_URL}",
    )
