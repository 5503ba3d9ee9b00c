"""Sealed calls through an honest directory."""

import asyncio
import json
import logging
import os
import stat
from pathlib import Path

import pytest
from beam_agent import Agent, Failure, generate_identity
from support import AWKWARD, eventually, fails
from support.website import website

SECRET = "the plan is tangerine"
# Over one piece of an upload, and no whole number of chunks.
LARGE = SECRET.encode() * 20_000


async def repeat(task):
    return {"sealed": task.sealed, **task.payload}


async def stream(task):
    await task.note(SECRET)
    await task.write(SECRET)
    await task.report({"secret": SECRET})
    return {"files": [await file.read() for file in task.files]}


@pytest.fixture
async def worker(start):
    return await start("worker", repeat, stream, sealed=True)


def folder_of(agent):
    return Path(f"{agent.id}.identity.json.sealing")


@pytest.mark.parametrize("live", [False, True])
async def test_a_call_is_sealed_whenever_its_recipient_has_a_key(worker, caller, live):
    result = await caller.call(worker.id, "repeat", AWKWARD, live=live)
    assert repr(dict(result)) == repr({"sealed": True, **AWKWARD})
    assert not list(folder_of(caller).glob("calls/*"))


async def test_the_directory_sees_no_payload_report_file_or_error(home, start, proxy):
    async def refuse(task):
        raise Failure("NO_ACCESS", SECRET)

    worker = await start("worker", stream, refuse, sealed=True, url=proxy.url)
    caller = await start("caller", url=proxy.url)
    (home / "tangerine.csv").write_bytes(LARGE)
    call = await caller.send(worker.id, "stream", {"plan": SECRET}, files=["tangerine.csv", b""])
    events = [event async for event in call]
    assert [(it.text, it.note, it.data) for it in events if it.data] == [
        ("", None, {"secret": SECRET})
    ]
    assert "".join(it.text for it in events) == "".join(it.note or "" for it in events) == SECRET
    result = await call.result()
    assert result["message"] == SECRET
    assert [(it.sealed, await it.read()) for it in result.files] == [(True, LARGE), (True, b"")]
    with fails("NO_ACCESS", SECRET):
        await caller.call(worker.id, "refuse")

    # What a client sends on a socket is masked, but the directory passes all of it on.
    assert b"$sealed" in proxy.received
    for word in (b"tangerine", b"text/csv"):
        assert word not in proxy.sent + proxy.received


async def test_the_longest_reports_arrive_and_long_text_is_a_sealed_file(start, caller):
    text, data = "\x01" * 100_000, {"text": "x" * (190 * 1024 - 20)}

    async def write(task):
        task.note("\x01" * 2000)
        task.write(text)
        await task.report(data)
        with fails("TOO_LARGE", "190 KiB"):
            task.report({"text": "x" * 190 * 1024})

    worker = await start("worker", write, sealed=True)
    call = await caller.send(worker.id, "write", data)
    events = [event async for event in call]
    assert ("".join(event.text for event in events), events[-1].data) == (text, data)
    result = await call.result()
    assert (await result.text(), result.files[0].sealed) == (text, True)
    with fails("TOO_LARGE", "190 KiB"):
        await caller.call(worker.id, "write", {"text": "x" * 200 * 1024})


async def test_who_seals_and_who_refuses(start, worker, caller):
    plain = await start("plain", repeat)
    assert await caller.call(plain.id, "repeat") == {"sealed": False}
    with fails("SEALING_REQUIRED", "no encryption key"):
        await caller.call(plain.id, "repeat", sealed=True)
    with fails("SEALING_REQUIRED", "takes only sealed"):
        await caller.call(worker.id, "repeat", sealed=False)
    with fails("INVALID_OPTION", "`sealed`"):
        await caller.call(worker.id, "repeat", sealed="false")
    assert not folder_of(caller).exists()

    assert await caller.call(worker.id, "repeat", sealed=True) == {"sealed": True}
    assert await caller.call(worker.id, "repeat", sealed=False) == {"sealed": True}
    assert await worker.call(plain.id, "repeat") == {"sealed": False}


async def test_a_caller_notices_that_its_recipient_has_begun_to_seal(start, caller, monkeypatch):
    monkeypatch.setattr("beam_agent._directory.recent._LIFETIME", 3600)
    worker, other = await start("worker", repeat), await start("other")
    await other.call(worker.id, "repeat")
    await caller.call(worker.id, "repeat")
    await worker.close()
    await start("worker", repeat, sealed=True)
    assert await caller.call(worker.id, "repeat", sealed=True) == {"sealed": True}
    with fails("SEALING_REQUIRED", "takes only sealed"):
        await other.call(worker.id, "repeat")
    assert await other.call(worker.id, "repeat") == {"sealed": True}


async def test_a_live_call_outlives_a_lookup_whose_connection_is_lost(start, proxy):
    plain, caller = await start("plain", repeat), await start("caller", url=proxy.url)
    proxy.lose_reply_to = b"GET /agents/"
    assert await caller.call(plain.id, "repeat", live=True) == {"sealed": False}
    assert proxy.sent.count(b"GET /agents/plain") > 1


async def test_calls_share_one_lookup(start, liar, monkeypatch):
    monkeypatch.setattr("beam_agent._directory.recent._LIFETIME", 3600)
    plain, caller = await start("plain", repeat), await start("caller", url=liar.url)
    await asyncio.gather(*(caller.call(plain.id, "repeat") for _ in range(3)))
    await caller.call(plain.id, "repeat")
    assert liar.requests.count(f"GET /agents/{plain.id}") == 1


async def test_threads_and_delegated_intents_are_sealed(start, worker, caller):
    worker.on("conversation.message")(lambda task: f"{task.sealed} {task.on_behalf_of}")
    assert await caller.thread(worker.id, sealed=True).say("Hello") == {"message": "True None"}
    boss = await start("boss")
    await boss.delegations.add(caller.id)
    result = await caller.call(worker.id, "conversation.message", on_behalf_of=boss.id)
    assert result == {"message": f"True {boss.id}"}
    with fails("SEALING_REQUIRED"):
        await caller.thread(boss.id, sealed=True).say("Hello")


async def test_a_file_is_plain_in_a_sealed_call_only_by_choice(start, worker, caller):
    with fails("INVALID_FILE", "`sealed=True`"):
        await caller.call(worker.id, "stream", files=[await caller.upload(b"text")])
    files = [await caller.upload(b"text", name="a.csv", sealed=it) for it in (False, True)]
    assert [(it.name, it.media_type, it.size) for it in files] == [("a.csv", "text/csv", 4)] * 2
    assert len((await caller.call(worker.id, "stream", files=files)).files) == 2

    file = await worker.upload(b"text")
    assert file.sealed
    with fails("SEALING_REQUIRED", "key of a sealed file"):
        await worker.call(caller.id, "stream", files=[file])


async def test_a_sealed_files_key_is_in_nothing_plain(start, caller):
    nested = {"nested": [(await caller.upload(b"text", sealed=True)).to_dict()]}

    async def give(task):
        with fails("SEALING_REQUIRED", "key of a sealed file"):
            task.report(nested)
        return nested

    plain = await start("plain", give, repeat)
    with fails("SEALING_REQUIRED", "key of a sealed file"):
        await caller.call(plain.id, "repeat", nested)
    with fails("INTENT_HANDLER_ERROR", "key of a sealed file"):
        await caller.call(plain.id, "give")
    assert (await caller.call(plain.id, "repeat", {"sealedKey": "a word"}))["sealedKey"]


async def test_a_call_is_followed_after_a_restart_by_who_has_its_key(start, worker, caller):
    nonce = (await caller.send(worker.id, "stream")).nonce
    await caller.close()
    call = (await start("caller")).follow(nonce)
    assert "".join([event.text async for event in call]) == SECRET
    assert (await call.result())["message"] == SECRET

    for stranger in (worker, await start("caller", sealing_dir="elsewhere")):
        with fails("SEALING_FAILED", "the key to them is not in"):
            await stranger.follow(nonce).result()
        with fails("SEALING_FAILED", "the key to them is not in"):
            [event async for event in stranger.follow(nonce)]


async def test_polled_mail_is_answered_sealed_by_another_process(start, caller):
    clerk = await start("clerk", sealed=True)
    plain = await caller.send(clerk.id, "file", sealed=False)
    first, second = [await caller.send(clerk.id, "file", {"n": n}) for n in range(2)]
    with fails("SEALING_FAILED", "would be plain"):
        await clerk.inbox.answer(first.nonce, SECRET)

    assert [(it.sealed, it.payload["n"]) for it in await clerk.inbox.poll()] == [
        (True, 0),
        (True, 1),
    ]
    await (await start("clerk", sealed=True)).inbox.answer(first.nonce, SECRET)
    await (await start("clerk")).inbox.fail(second.nonce, Failure("FULL", SECRET))
    assert await first.result() == {"message": SECRET}
    with fails("FULL", SECRET):
        await second.result()
    with fails("SEALING_REQUIRED"):
        await plain.result()


@pytest.mark.parametrize("folder", [None, "elsewhere"])
async def test_an_agent_that_is_not_sealed_fails_a_sealed_intent(start, caller, folder):
    await start("clerk", sealed=True)
    clerk, posts = await start("clerk", sealing_dir=folder), []
    calls = [await caller.send(clerk.id, "repeat")]
    assert await clerk.inbox.poll() == []

    def respond(request, body):
        posts.append((body, dict(request.headers)))
        return 202, "text/plain", []

    with website(respond) as url:
        secret = await clerk.webhook.set(url)
        calls += [await caller.send(clerk.id, "repeat") for _ in range(2)]
        await eventually(lambda: len(posts) == 2)
    await clerk.webhook.remove()
    assert await clerk.webhook.receive(*posts[0], secret) is None
    with fails("SEALING_FAILED", "without `sealed`"):
        await asyncio.to_thread(clerk.webhook.read, *posts[1], secret)
    await clerk.close()

    async def check(call):
        with fails("SEALING_FAILED", "without `sealed`"):
            await call.result()

    for call in calls:
        await check(call)
    await start("clerk", repeat, sealing_dir=folder)
    await check(await caller.send(clerk.id, "repeat"))


async def test_a_webhook_opens_and_refuses(start, caller):
    clerk, posts = await start("clerk", sealed=True), []

    def respond(request, body):
        posts.append((body, dict(request.headers)))
        return 202, "text/plain", []

    with website(respond) as url:
        secret = await clerk.webhook.set(url)
        plain = await caller.send(clerk.id, "file", sealed=False)
        await eventually(lambda: posts)
        call = await caller.send(clerk.id, "file", {"plan": SECRET})
        await eventually(lambda: len(posts) == 2)

    for post in posts:
        with fails("SEALING_FAILED", "webhook.receive"):
            clerk.webhook.read(*post, secret)
    assert await clerk.webhook.receive(*posts[0], secret) is None
    with fails("SEALING_REQUIRED"):
        await plain.result()
    intent = await clerk.webhook.receive(*posts[1], secret)
    await clerk.inbox.answer(intent.nonce, intent.payload)
    assert await call.result() == {"plan": SECRET}


async def test_the_folder_is_private_and_workers_that_start_together_share_a_key(start, caller):
    await start("pool")
    pool = await asyncio.gather(
        *(start("pool", repeat, sealed=True, shared=True) for _ in range(3))
    )
    calls = [await caller.send(pool[0].id, "repeat") for _ in range(6)]
    assert [await call.result() for call in calls] == [{"sealed": True}] * 6

    assert len(json.loads((folder_of(pool[0]) / "keys.json").read_text())["keys"]) == 1
    for folder in (folder_of(pool[0]), folder_of(caller)):
        for entry in (folder, *folder.rglob("*")):
            assert stat.S_IMODE(entry.stat().st_mode) == (0o700 if entry.is_dir() else 0o600)


async def test_the_keys_of_calls_are_bounded_in_number_and_age(start, worker, caller, monkeypatch):
    await caller.send(worker.id, "repeat")
    (old,) = folder_of(caller).glob("calls/*")
    os.utime(old, (0, 0))
    monkeypatch.setattr("beam_agent._sealing.call_keys._PRUNE_EVERY", 1)
    monkeypatch.setattr("beam_agent._sealing.call_keys._MAX_ENTRIES", 3)
    await caller.send(worker.id, "repeat")
    assert not old.exists()
    for _ in range(4):
        await caller.send(worker.id, "repeat")
    assert len(list(folder_of(caller).glob("calls/*"))) == 3


async def test_without_a_folder_it_seals_in_memory_and_says_what_that_loses(
    home, id_of, start, caplog
):
    identities = {name: generate_identity(id_of(name)) for name in ("worker", "caller")}
    worker = await start("worker", repeat, sealed=True, identity=identities["worker"])
    caller = await start("caller", identity=identities["caller"])
    nonce = (await caller.send(worker.id, "repeat")).nonce
    assert await caller.follow(nonce).result() == {"sealed": True}
    assert not list(home.iterdir())
    assert [it.levelno for it in caplog.records if "in memory" in it.message] == [logging.WARNING]
    with fails("INVALID_OPTION", "must share its keys"):
        await Agent(worker.id, identity=identities["worker"], sealed=True, shared=True).start()


async def test_a_damaged_or_unusable_folder_stops_a_call(home, start, worker, caller):
    await caller.call(worker.id, "repeat")
    (pin,) = folder_of(caller).glob("peers/*")
    saved = pin.read_text()
    for text in ("", "[]", '{"name":"x","identityKey":7}'):
        pin.write_text(text)
        with fails("INVALID_SEALING_DIR", pin.name, "damaged"):
            await caller.call(worker.id, "repeat", sealed=False)
    pin.write_text("\ufeff" + saved, newline="\r\n")
    await caller.call(worker.id, "repeat")

    (home / "file").touch()
    with fails("INVALID_SEALING_DIR", "BEAM_SEALING_DIR"):
        await start("other", sealed=True, sealing_dir=home / "file")
