"""The published client answers `greet`. `beam_agent.serve` does the receiving that it lacks."""

import asyncio
import json
import os
from pathlib import Path

import beam_agent
from beam_directory import (
    BeamClient,
    BeamIdentity,
    BeamIdentityData,
    IntentFrame,
    ResultFrame,
    create_result_frame,
)

saved = json.loads(Path(os.environ.get("BEAM_IDENTITY", "beam.identity.json")).read_bytes())
identity = BeamIdentity.from_data(BeamIdentityData.from_dict(saved))
client = BeamClient(identity, os.environ.get("BEAM_URL", "http://127.0.0.1:3100"))


@client.on_intent("greet")
async def greet(frame: IntentFrame) -> ResultFrame:
    payload = {"greeting": f"Hello from Python, {frame.params['name']}!"}
    return create_result_frame(True, frame.nonce, payload)


asyncio.run(beam_agent.serve(client))
