"""The published Beam clients, unmodified, each way that they can go."""

import asyncio
import json
import shutil

import beam_agent
import pytest
from beam_directory import BeamClient, BeamIdentity, create_result_frame
from support import AWKWARD, REPOSITORY, eventually, fails
from support.directory import provided

# What JavaScript can hold of `AWKWARD`.
PAYLOAD = {**AWKWARD, "z": "Grüße 😀 \u2028", "10": [1.5, 1e-7, 1e21, None]}


@pytest.fixture(params=["python", "typescript"])
async def published(request, home, directory, start, launch):
    """Runs an action of tests/published/agent.py or agent.ts, as an agent that the SDK has made."""
    agent = await start("published", identity="beam.identity.json")
    url = f"{directory.url}/k/{(await agent.keys.create_api_key()).api_key}"
    command = [REPOSITORY / "tests/published/agent.py"]
    if request.param == "typescript":
        # Node looks for packages beside the script, so the script moves to where they are.
        shutil.copy(REPOSITORY / "tests/published/agent.ts", "agent.mts")
        (home / "node_modules").symlink_to(provided("BEAM_TEST_NODE_MODULES"))
        command = ["node", "--import", "tsx", "agent.mts"]

    async def run(*words):
        return await launch(*command, *words, BEAM_URL=url)

    run.id = agent.id
    return run


async def test_a_published_client_calls_the_sdk(published, start):
    async def repeat(task):
        return {"from": task.sender, "got": task.payload}

    worker = await start("worker", repeat)
    worker.on("conversation.message")(lambda task: task.payload["message"].upper())
    sending = await published("send", worker.id, json.dumps(PAYLOAD))
    talking = await published("talk", worker.id, "grüße")
    assert json.loads(await sending.ends()) == {"from": published.id, "got": PAYLOAD}
    assert json.loads(await talking.ends()) == "GRÜSSE"


async def test_the_sdk_calls_a_published_client(published, caller):
    await (await published("respond")).prints("ready")
    for live in (False, True):
        result = await caller.call(published.id, "repeat", PAYLOAD | {"one": 1.0}, live=live)
        assert result == {"from": caller.id, "got": PAYLOAD | {"one": 1}}


async def test_one_line_makes_the_published_python_client_receive(directory, org, caller):
    client = BeamClient(BeamIdentity.generate("quick", org), directory.url)
    await client.register("My Agent", capabilities=["query", "answer"])

    @client.on_intent("query")
    async def query(frame):
        payload = {"from": frame.from_id, "got": frame.params["q"]}
        return create_result_frame(success=True, nonce=frame.nonce, payload=payload)

    async def talk(message, sender, frame):
        return message.upper(), None

    client.on_talk(talk)
    serving = asyncio.create_task(beam_agent.serve(client))

    result = await caller.call(client.beam_id, "query", {"q": AWKWARD})
    assert repr(result) == repr({"from": caller.id, "got": AWKWARD})
    assert (await client.talk(client.beam_id, "hello"))["message"] == "HELLO"
    with fails("INTENT_HANDLER_ERROR", "'q'"):
        await caller.call(client.beam_id, "query")
    with fails("INTENT_NOT_FOUND"):
        await caller.call(client.beam_id, "other")
    record = await caller.lookup(client.beam_id)
    assert (record.display_name, record.capabilities) == ("My Agent", ["query", "answer"])

    serving.cancel()
    await asyncio.wait([serving])

    async def has_left():
        return (await caller.lookup(client.beam_id)).reachable_by is None

    await eventually(has_left)
