"""No secret leaks, and none is left behind."""

import json
import logging
import re

from support import PROGRAMS, eventually, fails


async def test_no_secret_is_in_a_url_a_log_or_an_error(home, start, proxy, caplog):
    caplog.set_level(logging.DEBUG)
    shown = []

    async def work(task):
        shown.extend([task, task.files])
        await task.write(await task.files[0].text())
        await task.files[0].delete()

    worker = await start("worker", work, url=proxy.url)
    api_key = await worker.keys.create_api_key()
    caller = await start("caller", url=f"{proxy.url}/k/{api_key.api_key}")
    file = await caller.upload(b"text")
    call = await caller.send(worker.id, "work", files=[file])
    assert [event.text async for event in call] == ["text"]
    with fails("INTENT_HANDLER_ERROR") as raised:
        await call.result()
    shown += [worker, caller, api_key, file, call, raised.value]

    keys = [json.loads(file.read_text())["privateKeyBase64"] for file in home.iterdir()]
    tokens = set(re.findall(r"x-api-key: (\S+)", proxy.sent.decode("latin-1")))
    assert len(keys) == len(tokens) == 2
    request_lines = re.findall(r"[A-Z]+ /\S+ HTTP", proxy.sent.decode("latin-1"))
    for secret in [*keys, *tokens, api_key.api_key]:
        assert secret not in f"{request_lines} {caplog.text} {shown}"
    assert not any(key.encode() in proxy.sent for key in keys)

    file_token = file.to_dict()["url"].partition("token=")[2]
    assert "/files/" in caplog.text
    assert file_token not in f"{caplog.text} {shown}"


async def test_a_killed_agent_leaves_no_api_key(id_of, start, caller, launch):
    program = await launch(PROGRAMS / "worker.py", id_of("pool"), "first")
    await eventually(lambda: caller.lookup(id_of("pool")))
    async for _ in await caller.send(id_of("pool"), "work"):
        break
    await program.kill()

    assert await (await start("pool", description="Changed with proof")).keys.api_keys() == []
    assert await caller.keys.api_keys() == []
