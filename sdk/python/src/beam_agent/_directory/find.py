"""Finding agents by need."""

from collections.abc import Mapping

from ..records import FoundAgent
from .http import Read, Request
from .wire import to_record

_MAX_PAGE = 100


async def find(
    read: Read, query: Mapping[str, object], *, limit: int, seeker: str
) -> list[FoundAgent]:
    """The best agents but the seeker, whose own profile may well suit its need."""
    found: list[FoundAgent] = []
    cursor = None
    while True:
        paging = {"limit": min(limit + 1, _MAX_PAGE), "cursor": cursor}
        page = await read(Request("GET", "/agents/search", query={**query, **paging}))
        others = (agent for agent in page["agents"] if agent["beamId"] != seeker)
        found += (to_record(FoundAgent, {"relevance": 0.0, **agent}) for agent in others)
        if len(found) >= limit or not (cursor := page.get("nextCursor")):
            return found[:limit]
