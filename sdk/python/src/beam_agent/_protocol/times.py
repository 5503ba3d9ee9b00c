"""Times as they are written on the wire: RFC 3339."""

import re
from datetime import datetime, timezone

# How far a signed timestamp may be from its reader's clock, either way, in seconds.
REPLAY_WINDOW = 300

_RFC_3339 = re.compile(r"(.{19})(?:\.(\d+))?(?:[Zz]|([+-]\d\d:\d\d))")


def now() -> datetime:
    return datetime.now(timezone.utc)


def timestamp() -> str:
    return write_time(now())


def write_time(time: datetime) -> str:
    """As JavaScript writes it."""
    return time.astimezone(timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def parse_time(text: str) -> datetime:
    """Python 3.10 reads neither `Z` nor most lengths of fraction by itself."""
    parts = _RFC_3339.fullmatch(text)
    if parts is None:
        raise ValueError("a time is not in RFC 3339")
    seconds, fraction, zone = parts.groups("")
    return datetime.fromisoformat(f"{seconds}.{fraction:0<6.6}{zone or '+00:00'}")
