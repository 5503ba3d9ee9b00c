"""Work goes on when a connection, a worker or the directory does not."""

import asyncio
import json
import re
import signal

import pytest
from beam_agent import Agent, generate_identity
from beam_agent._protocol.keys import PrivateKey
from beam_agent._protocol.signing import sign_ordered, sign_sorted
from beam_agent._protocol.times import timestamp
from support import PROGRAMS, eventually, fails


@pytest.fixture
def count():
    """A handler that keeps the nonce of each of its runs."""

    async def count(task):
        count.runs.append(task.nonce)
        return {"runs": len(count.runs)}

    count.runs = []
    return count


async def is_connected(caller, beam_id):
    record = await caller.lookup(beam_id)
    return record and record.reachable_by == "socket"


async def is_away(caller, beam_id):
    return not await is_connected(caller, beam_id)


async def test_a_stream_outlives_a_killed_directory(own_directory, start):
    runs, words, restarted = [], [], asyncio.Event()

    async def talk(task):
        runs.append(task.nonce)
        while not restarted.is_set() or len(words) % 10:
            words.append(f"{len(words)} ")
            await task.write(words[-1])
            await asyncio.sleep(0.01)

    worker = await start("worker", talk, url=own_directory.url)
    caller = await start("caller", url=own_directory.url)
    call = await caller.send(worker.id, "talk")

    async def kill_and_restart():
        own_directory.kill()
        with fails("UNREACHABLE"):
            await caller.call(worker.id, "talk", live=True)
        with fails("UNREACHABLE", "beam-directory serve"):
            await caller.call(worker.id, "talk", timeout=0.3)
        sending = asyncio.create_task(caller.call("echo@beam.directory", "say", {"n": 1}))
        await asyncio.to_thread(own_directory.start)
        await sending
        await eventually(lambda: is_connected(caller, worker.id))
        restarted.set()

    events = []
    async for event in call:
        events.append(event)
        if len(events) == 3:
            outage = asyncio.create_task(kill_and_restart())
    await outage

    assert runs == [call.nonce]
    assert "".join(event.text for event in events) == "".join(words)
    assert not any(event.restarted for event in events)
    assert await call.result() == {"message": "".join(words)}


@pytest.mark.parametrize(("live", "route"), [(False, b"/intents?"), (True, b"/intents/send?")])
async def test_in_doubt_the_same_frame_is_sent_again(start, proxy, count, live, route):
    worker = await start("worker", count)
    caller = await start("caller", url=proxy.url)
    proxy.lose_reply_to = b"POST " + route
    assert await caller.call(worker.id, "count", live=live) == {"runs": 1}
    first, second = re.findall(rb'\{"v":"1","intent".*?=="\}', proxy.sent)
    assert first == second
    assert len(count.runs) == 1


async def test_mail_whose_result_was_lost_is_answered_without_a_second_run(
    start, caller, proxy, count
):
    worker = await start("worker", count, url=proxy.url)
    proxy.lose_socket_messages = True
    call = await caller.send(worker.id, "count")
    await eventually(lambda: count.runs)
    proxy.cut_sockets()
    assert await call.result() == {"runs": 1}
    assert count.runs == [call.nonce]


async def test_a_result_that_a_busy_directory_refuses_is_sent_again(start, caller, proxy, count):
    worker = await start("worker", count, url=proxy.url)
    proxy.lose_socket_messages = True
    call = await caller.send(worker.id, "count", live=True, timeout=30)
    await eventually(lambda: count.runs)
    refusal = {"type": "error", "errorCode": "UNAVAILABLE", "error": "busy", "nonce": call.nonce}
    proxy.inject(json.dumps(refusal))
    assert await call.result() == {"runs": 1}
    proxy.cut_sockets()


async def test_a_report_that_was_lost_is_sent_again(start, caller, proxy):
    written = asyncio.Event()

    async def work(task):
        await task.write("once")
        written.set()

    worker = await start("worker", work, url=proxy.url)
    proxy.lose_socket_messages = True
    call = await caller.send(worker.id, "work")
    await written.wait()
    proxy.cut_sockets()
    assert [event.text async for event in call] == ["once"]


async def test_a_bad_delivery_is_neither_run_nor_the_agents_end(
    start, caller, proxy, count, caplog
):
    worker = await start("worker", count, url=proxy.url)
    key = PrivateKey.generate()

    def delivery(signed=(), changed=()):
        frame = {"v": "1", "intent": "count", "from": caller.id, "to": worker.id, "payload": {}}
        frame |= {"nonce": "made-up", "timestamp": timestamp(), **dict(signed)}
        frame = json.loads(sign_ordered(frame, key)) | dict(changed)
        return json.dumps({"type": "intent", "frame": frame, "senderPublicKey": key.public_key})

    bad = [
        "not JSON",
        "[" * 100_000,
        '{"type":"intent"}',
        '{"type":"intent","frame":{"nonce":[]},"senderPublicKey":"x","original":7}',
        '{"type":"cancel","nonce":[]}',
        delivery(changed={"payload": {"forged": True}}),
        delivery(changed={"signature": "%"}),
        delivery(changed={"onBehalfOf": "boss@beam.directory"}),
        delivery(signed={"to": caller.id}),
        delivery(signed={"timestamp": "2020-01-01T00:00:00Z"}),
    ]
    for text in [*bad, '{"type":"news of a later release"}', delivery(signed={"nonce": "good"})]:
        proxy.inject(text)
    await eventually(lambda: count.runs)

    assert await caller.call(worker.id, "count", live=True) == {"runs": 2}
    assert count.runs[0] == "good"
    assert caplog.text.count("has ignored a message") == len(bad)


async def test_a_result_that_another_key_signed_is_refused(caller, start):
    worker = await start("worker")
    frame = {"v": "1", "success": True, "nonce": "n", "timestamp": timestamp()}
    forged = json.loads(sign_sorted(frame, PrivateKey.generate()))
    with fails("UNVERIFIED", worker.id):
        await caller._account.directory.check_signer(forged, worker.id)


async def test_a_revoked_key_is_not_believed_for_long(caller, start, count, monkeypatch):
    monkeypatch.setattr("beam_agent._directory.directory._KEY_LIFETIME", 0)
    worker = await start("worker", count)
    call = await caller.send(worker.id, "count")
    await call.result()
    leaked = (await caller.lookup(worker.id)).public_key
    await worker.keys.rotate()
    await worker.keys.revoke(leaked)
    with fails("UNVERIFIED", worker.id):
        await call.result()


async def test_a_replaced_process_finishes_its_work_and_says_why_it_ends(id_of, start, caller):
    release = asyncio.Event()
    identity = generate_identity(id_of("worker"))
    old = Agent(id_of("worker"), identity=identity)

    @old.on("work")
    async def work(task):
        await task.write("before, ")
        await release.wait()
        await task.write("after")

    serving = asyncio.create_task(old.serve(handle_signals=False))
    await eventually(lambda: is_connected(caller, old.id))
    call = await caller.send(old.id, "work")
    async for _ in call:
        if not release.is_set():
            await start("worker", work, identity=identity)
            release.set()
    assert await call.result() == {"message": "before, after"}
    with fails("REPLACED", "shared=True"):
        await serving


@pytest.mark.parametrize("live", [False, True], ids=["mail", "live"])
async def test_sigterm_lets_a_handler_finish(home, id_of, caller, launch, live):
    program = await launch(PROGRAMS / "worker.py", id_of("pool"), "first")
    await eventually(lambda: is_connected(caller, id_of("pool")))
    call = await caller.send(id_of("pool"), "work", live=live)
    async for event in call:
        if "began" in event.text:
            program.process.send_signal(signal.SIGTERM)
            await asyncio.sleep(0.3)
            (home / "first.go").touch()
    assert await call.result() == {"message": "first began. first ended."}
    assert await program.ends() == ""


async def test_a_pool_loses_and_delays_nothing_when_a_member_gets_sigterm(
    home, id_of, caller, launch, proxy
):
    pool = id_of("pool")

    async def send_both_ways():
        return [await caller.send(pool, "work", live=live) for live in (False, True) * 2]

    async def messages_of(calls):
        return {(await call.result())["message"] for call in calls}

    def handed():
        return proxy.received.count(b'"senderPublicKey"')

    first = await launch(PROGRAMS / "worker.py", pool, "first", BEAM_URL=proxy.url, CONCURRENCY="1")
    await eventually(lambda: is_connected(caller, pool))
    # One of these runs, and the others wait for their turn.
    earlier = await send_both_ways()
    await eventually(lambda: handed() == len(earlier))
    second = Agent(pool, shared=True)
    second.on("work")(lambda _: "second")
    async with second:
        first.process.send_signal(signal.SIGTERM)
        await eventually(lambda: b'"draining"' in proxy.received)
        assert await messages_of(await send_both_ways()) == {"second"}
        assert handed() == len(earlier)

        (home / "first.go").touch()
        assert await messages_of(earlier) == {"first began. first ended."}
        assert await first.ends() == ""


async def test_closing_runs_an_intent_that_was_on_its_way(start, caller, proxy, count):
    worker = await start("worker", count, url=proxy.url, shutdown_grace=60)
    proxy.replies_flow.clear()
    call = await caller.send(worker.id, "count", live=True)
    await eventually(lambda: call.nonce.encode() in proxy.received)
    closing = asyncio.create_task(worker.close())
    await eventually(lambda: is_away(caller, worker.id))
    proxy.replies_flow.set()
    await closing
    assert await call.result() == {"runs": 1}


async def test_an_agent_that_loses_its_socket_while_it_closes_leaves_the_rest_to_its_successor(
    start, caller, proxy
):
    runs, release = [], asyncio.Event()

    async def work(task):
        runs.append(task.nonce)
        await task.write("text")
        await release.wait()

    old = await start("worker", work, url=proxy.url, concurrency=1, shutdown_grace=60)
    running, waiting = [await caller.send(old.id, "work") for _ in range(2)]
    await eventually(lambda: b"progressed" in proxy.received)
    await eventually(lambda: waiting.nonce.encode() in proxy.received)
    closing = asyncio.create_task(old.close())
    await eventually(lambda: b'"draining"' in proxy.received)
    proxy.cut_sockets()
    await asyncio.sleep(0.5)
    release.set()
    await closing
    assert (runs, proxy.sent.count(b"GET /ws")) == ([running.nonce], 1)

    await start("worker", work)
    assert [await running.result(), await waiting.result()] == [{"message": "text"}] * 2
    assert runs == [running.nonce, waiting.nonce]


async def test_closing_gives_up_on_a_handler_without_failing_its_task(start, caller):
    began = asyncio.Event()

    async def work(task):
        began.set()
        await asyncio.Event().wait()

    worker = await start("worker", work, shutdown_grace=0.1, lease=5)
    call = await caller.send(worker.id, "work")
    await began.wait()
    await worker.close()
    assert (await call.status()).status in ("queued", "delivered")


async def test_a_pool_takes_over_from_a_killed_worker_while_a_slow_one_keeps_its_task(
    home, id_of, start, caller, launch, proxy
):
    taken_over = asyncio.Event()

    async def think(task):
        await taken_over.wait()

    # Its handler reports nothing, so only the SDK's renewals keep its task from coming again.
    thinker = await start("thinker", think, url=proxy.url, lease=5)
    slow = await caller.send(thinker.id, "think")
    await eventually(lambda: b'"progressed"' in proxy.received, seconds=20)

    first = await launch(PROGRAMS / "worker.py", id_of("pool"), "first")
    await eventually(lambda: is_connected(caller, id_of("pool")))
    call = await caller.send(id_of("pool"), "work")
    text = ""
    async for event in call:
        text = event.text if event.restarted else text + event.text
        if text == "first began. ":
            (home / "second.go").touch()
            await launch(PROGRAMS / "worker.py", id_of("pool"), "second")
            # By the takeover, then, the slow task is well past its first lease.
            await asyncio.sleep(2)
            await first.kill()

    assert text == "second began. second ended."
    assert await call.result() == {"message": text}
    taken_over.set()
    await slow.result()
    assert proxy.received.count(b'"type":"intent"') == 1
