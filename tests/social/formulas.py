"""What beacon-skill's own classes make of a population and of a list of outcomes.

Reads one JSON object from its argument and prints another. It keeps its files in a temporary
folder, and opens no socket.
"""

import json
import sys
import tempfile
from pathlib import Path

from beacon_skill.atlas import AtlasManager
from beacon_skill.trust import TrustManager


def atlas_figures(folder: Path, agents: dict[str, list[str]]) -> dict[str, object]:
    atlas = AtlasManager(data_dir=folder)
    for agent, capabilities in agents.items():
        atlas.register_agent(agent, capabilities, name=agent)
    return {
        "cities": {city["domain"]: city for city in atlas.all_cities()},
        "estimates": {agent: atlas.estimate(agent) for agent in agents},
        "comps": {agent: atlas.comps(agent) for agent in agents},
    }


def trust_scores(folder: Path, outcomes: list[str]) -> list[object]:
    trust = TrustManager(data_dir=folder)
    scores: list[object] = []
    for outcome in outcomes:
        trust.record("peer", "out", "deal", outcome, rtc=0.1)
        scores.append(trust.score("peer"))
    return scores


question = json.loads(sys.argv[1])
with tempfile.TemporaryDirectory() as name:
    if "agents" in question:
        print(json.dumps(atlas_figures(Path(name), question["agents"])))
    else:
        print(json.dumps(trust_scores(Path(name), question["outcomes"])))
