"""An agent that answers `greet` for as long as it runs.

The published client has handlers but no socket, so a loop polls the inbox and feeds them.
"""

import asyncio
import json
import os
import sys
from pathlib import Path
from typing import Any

import httpx
from beam_directory import (
    BeamClient,
    BeamIdentity,
    BeamIdentityData,
    IntentFrame,
    ResultFrame,
    create_result_frame,
)

POLL_SECONDS = 25
RETRY_SECONDS = 2

# Or one very long number would make the whole inbox unreadable. A frame's size bounds it.
sys.set_int_max_str_digits(0)

url = os.environ.get("BEAM_URL", "")
if "/k/" not in url:
    sys.exit("set BEAM_URL to the URL that `beam-directory key` prints")
saved = json.loads(Path(os.environ.get("BEAM_IDENTITY", "beam.identity.json")).read_bytes())
identity = BeamIdentity.from_data(BeamIdentityData.from_dict(saved))
client = BeamClient(identity, url)


@client.on_intent("greet")
async def greet(frame: IntentFrame) -> ResultFrame:
    payload = {"greeting": f"Hello from Python, {frame.params['name']}!"}
    return create_result_frame(True, frame.nonce, payload, identity=identity)


async def answer(http: httpx.AsyncClient, frame: dict[str, Any]) -> None:
    result = await client.handle_intent(IntentFrame.from_dict(frame))
    # Not `json=`, which raises on a lone surrogate where `dumps` escapes it.
    body = json.dumps(result.to_dict())
    answered = await http.post(f"/intents/{result.nonce}/result", content=body)
    if answered.is_error:
        print(f"{result.nonce} is not answered: {answered.text}", file=sys.stderr)


async def answer_waiting(http: httpx.AsyncClient) -> None:
    # The client reads the payload only under the name `params`.
    inbox = await http.get(f"/agents/{client.beam_id}/inbox?wait={POLL_SECONDS}&form=params")
    if inbox.status_code in (401, 403):
        sys.exit(inbox.json()["error"])
    for delivery in inbox.raise_for_status().json()["intents"]:
        frame = delivery["frame"]
        try:
            await answer(http, frame)
        except Exception as error:
            # Anyone can write to this agent, so no one intent may stop it.
            print(f"{frame['nonce']} is not answered: {type(error).__name__}", file=sys.stderr)


async def main() -> None:
    print(f"Listening as {client.beam_id}", flush=True)
    async with httpx.AsyncClient(base_url=url, timeout=2 * POLL_SECONDS) as http:
        while True:
            try:
                await answer_waiting(http)
            except httpx.HTTPError as error:
                # Only its kind: the text would show the URL, and so the API key.
                print(f"{type(error).__name__}; trying again", file=sys.stderr)
                await asyncio.sleep(RETRY_SECONDS)


if __name__ == "__main__":
    asyncio.run(main())
