"""Does one thing with the published Python client, and prints the outcome as JSON."""

import asyncio
import json
import os
import sys
from pathlib import Path

import httpx
from beam_directory import (
    AgentSearchQuery,
    BeamClient,
    BeamIdentity,
    BeamIdentityData,
    IntentFrame,
    ResultFrame,
    create_result_frame,
)

url = os.environ["BEAM_URL"]
saved = json.loads(Path("beam.identity.json").read_bytes())
identity = BeamIdentity.from_data(BeamIdentityData.from_dict(saved))
client = BeamClient(identity, url)


async def join(capability: str) -> object:
    await client.register("Python", [capability])
    await client.directory.heartbeat(client.beam_id)
    record = await client.directory.lookup(client.beam_id)
    found = await client.directory.search(AgentSearchQuery(org="acme", capabilities=[capability]))
    return {
        "lookedUp": record.beam_id,
        "trust": record.trust_score,
        "found": [agent.beam_id for agent in found],
        "missing": await client.directory.lookup("nobody@beam.directory"),
    }


async def send(to: str, payload: str) -> object:
    result = await client.send(to, "repeat", json.loads(payload))
    return result.payload if result.success else result.error


async def talk(to: str, message: str) -> object:
    return (await client.thread(to).say(message))["message"]


async def respond() -> None:
    @client.on_intent("repeat")
    async def repeat(frame: IntentFrame) -> ResultFrame:
        payload = {"from": frame.from_id, "got": frame.params}
        return create_result_frame(True, frame.nonce, payload, identity=identity)

    print("ready", flush=True)
    async with httpx.AsyncClient(base_url=url, timeout=None) as http:
        while True:
            inbox = await http.get(f"/agents/{client.beam_id}/inbox?wait=20&form=params")
            for delivery in inbox.json()["intents"]:
                result = await client.handle_intent(IntentFrame.from_dict(delivery["frame"]))
                await http.post(f"/intents/{result.nonce}/result", json=result.to_dict())


action = {"join": join, "send": send, "talk": talk, "respond": respond}[sys.argv[1]]
print(json.dumps(asyncio.run(action(*sys.argv[2:]))))
