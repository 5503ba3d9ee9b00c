"""The programs in examples/python, as they are."""

import json
import threading

from support import REPOSITORY, eventually, fails
from support.website import website

EXAMPLES = REPOSITORY / "examples/python"


async def test_the_researcher_and_its_caller_are_short_and_run_twice(
    home, own_directory, start, launch
):
    for name in ("research.py", "concierge.py"):
        assert len((EXAMPLES / name).read_text().splitlines()) <= 15
    watcher = await start("watcher", url=own_directory.url)
    answer = "You asked: Who buys e-bikes? Three sources say that it is growing. "

    identities = []
    for _ in range(2):
        researcher = await launch(EXAMPLES / "research.py", BEAM_URL=own_directory.url)
        await eventually(lambda: watcher.find("markets", reachable=True))
        concierge = await launch(EXAMPLES / "concierge.py", BEAM_URL=f'"{own_directory.url}"')
        assert await concierge.ends() == f"{answer}{ {'sources': 3, 'message': answer} }\n"
        researcher.process.terminate()
        assert await researcher.ends() == ""
        identities.append({file: file.read_text() for file in home.glob("*@harbor.*")})
    assert len(identities[0]) == 2
    assert identities[0] == identities[1]


async def test_the_chat_agent_streams_from_an_openai_compatible_endpoint(caller, launch):
    requests, first_word_seen = [], threading.Event()

    def chunks():
        for delta in [{"role": "assistant", "content": None}, {"content": "Grüße"}]:
            yield f"data: {json.dumps({'choices': [{'delta': delta}]})}\n\n".encode()
        first_word_seen.wait(60)
        yield b': a comment\n\ndata: {"choices":[{"delta":{"content":" to you"}}]}\n\n'
        yield b'data: {"choices":[],"usage":{}}\n\ndata: [DONE]\n\n'

    def respond(request, body):
        requests.append((request.path, request.headers["authorization"], json.loads(body)))
        if b"refuse" in body:
            return 401, "application/json", [b'{"error":"the key sk-test is wrong"}']
        return 200, "text/event-stream", chunks()

    with website(respond) as url:
        settings = {"OPENAI_MODEL": "tiny", "OPENAI_API_KEY": "sk-test", "NO_PROXY": "127.0.0.1"}
        await launch(EXAMPLES / "chat.py", OPENAI_BASE_URL=f"{url}/v1/", **settings)
        await eventually(lambda: caller.lookup("chat@beam.directory"))
        thread, pieces = caller.thread("chat@beam.directory"), []
        call = await thread.send("Say hello")
        async for event in call:
            pieces.append(event.text)
            first_word_seen.set()
        with fails("MODEL_ERROR", "401") as raised:
            await thread.say("refuse")

    assert pieces == ["Grüße", " to you"]
    assert await call.result() == {"message": "Grüße to you"}
    assert "sk-test" not in raised.value.message
    body = {"model": "tiny", "stream": True, "messages": [{"role": "user", "content": "Say hello"}]}
    assert requests[0] == ("/v1/chat/completions", "Bearer sk-test", body)


async def test_the_published_client_is_served(start, caller, launch):
    greeter = await start("greeter", identity="beam.identity.json")
    program = await launch(EXAMPLES / "published-client/respond_with_serve.py")
    result = await caller.call(greeter.id, "greet", {"name": "Ann"})
    assert result == {"greeting": "Hello from Python, Ann!"}
    program.process.terminate()
    assert await program.ends() == ""
