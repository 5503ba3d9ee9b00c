"""Finding agents by need.

The directory's search matches whole words and wants all of them. So each word of a need is
searched for by itself, in its common English forms, and the lists are merged.
"""

import asyncio
import re
from collections import Counter
from collections.abc import Mapping

from ..records import AgentRecord
from .http import Http, Request
from .wire import to_record

_MAX_WORDS = 8
_MAX_PAGE = 100

_FILLER = re.compile(
    "a|about|agent|an|and|any|anybody|anyone|at|by|can|could|do|find|for|from|help|i|in|into|is|"
    "it|me|my|need|of|on|or|our|please|some|somebody|someone|something|that|the|this|to|us|want|"
    "we|who|with"
)
_HISSING = ("ch", "sh", "ss", "x", "z")


async def find(http: Http, need: str, filters: Mapping[str, object]) -> list[AgentRecord]:
    """The agents that match most words come first; then the reachable; then the more trusted."""

    async def search(word: str) -> dict[str, AgentRecord]:
        found: dict[str, AgentRecord] = {}
        for form in _forms(word):
            query = {"q": form, "limit": _MAX_PAGE, **filters}
            page = await http.json(Request("GET", "/agents/search", query=query))
            found |= {agent["beamId"]: to_record(AgentRecord, agent) for agent in page["agents"]}
        return found

    matches = await asyncio.gather(*map(search, _keywords(need)))
    words = Counter(beam_id for found in matches for beam_id in found)
    agents = {beam_id: agent for found in matches for beam_id, agent in found.items()}
    return sorted(
        agents.values(),
        key=lambda agent: (-words[agent.beam_id], not agent.reachable_by, -agent.trust_score),
    )


def _keywords(need: str) -> list[str]:
    """A need without a telling word is searched for as it is."""
    # Split at ASCII punctuation only, since `\w` would cut words at their combining marks.
    words = dict.fromkeys(re.findall(r"[^\s!-/:-@\[-^`{-~]+", need.lower()))
    telling = [word for word in words if not _FILLER.fullmatch(word)]
    return telling[:_MAX_WORDS] or [need.strip()]


def _forms(word: str) -> list[str]:
    """The word, and the same with a plural or third-person ending put on or taken off."""
    if not re.fullmatch("[a-z]{3,}", word):
        return [word]
    if word.endswith("ies"):
        return [word, f"{word[:-3]}y"]
    if word.endswith("es") and word[:-2].endswith(_HISSING):
        return [word, word[:-1], word[:-2]]
    if word.endswith(_HISSING):
        return [word, f"{word}es"]
    if word.endswith("s"):
        return [word, word[:-1]]
    return [word, re.sub("(?<![aeiou])y$", "ie", word) + "s"]
