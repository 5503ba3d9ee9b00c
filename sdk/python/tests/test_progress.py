"""Streaming, following and cancelling."""

import asyncio
import threading

import pytest
from support import eventually, fails

both_ways = pytest.mark.parametrize("live", [False, True], ids=["mail", "live"])


@pytest.fixture
def hang():
    """A handler that never ends by itself, and says when it has begun and was stopped."""

    async def hang(task):
        hang.began.set()
        try:
            await asyncio.Event().wait()
        finally:
            hang.stopped.set()

    hang.began, hang.stopped = asyncio.Event(), asyncio.Event()
    return hang


@both_ways
async def test_progress_arrives_while_the_handler_runs(start, caller, live):
    seen = asyncio.Event()

    async def work(task):
        await task.note("reading")
        await task.write("Grüße ")
        await seen.wait()
        await task.report({"step": 1.0})
        await task.write("😀\n\n\u2028\x00")
        return {"sources": 3}

    worker = await start("worker", work)
    call = await caller.send(worker.id, "work", live=live)
    events = []
    async for event in call:
        events.append(event)
        seen.set()

    text = "Grüße 😀\n\n\u2028\x00"
    assert "".join(event.text for event in events) == text
    assert [event.note for event in events if event.note] == ["reading"]
    assert [event.data for event in events if event.data] == [{"step": 1.0}]
    assert not any(event.restarted for event in events)
    assert await call.result() == {"sources": 3, "message": text}


async def test_small_writes_are_gathered(start, caller):
    async def count(task):
        for number in range(2000):
            await task.write(f"{number} ")

    worker = await start("worker", count)
    events = [event async for event in await caller.send(worker.id, "count")]
    assert "".join(event.text for event in events).split() == [str(n) for n in range(2000)]
    assert len(events) < 200


async def test_text_that_fits_no_frame_is_streamed_and_becomes_a_file(start, caller):
    text = "\x01é😀" * 250_000

    async def write(task):
        await task.write(text)
        return {"done": True}

    worker = await start("worker", write)
    call = await caller.send(worker.id, "write")
    assert "".join([event.text async for event in call]) == text
    result = await call.result()
    assert list(result) == ["done", "files"]
    assert await result.text() == text


async def test_content_that_no_report_can_hold_does_not_end_the_task(start, caller):
    async def work(task):
        await task.note("n" * 3000)
        await task.write("half \ud83d")
        with fails("TOO_LARGE", "in parts"):
            await task.report({"text": "x" * 300_000})
        with fails("INVALID_PAYLOAD", "data['set'] is of type set"):
            await task.report({"set": set()})

    worker = await start("worker", work)
    call = await caller.send(worker.id, "work")
    events = [event async for event in call]
    assert events[0].note == "n" * 2000
    assert "".join(event.text for event in events) == "half \ufffd"
    assert await call.result() == {"message": "half \ud83d"}


async def test_another_process_follows_by_the_nonce(start, caller):
    async def work(task):
        await task.write("all of it")

    worker = await start("worker")
    nonce = (await caller.send(worker.id, "work")).nonce
    await caller.close()
    worker.on("work")(work)

    call = (await start("caller")).follow(nonce)
    assert [event.text async for event in call] == ["all of it"]
    assert await call.result() == {"message": "all of it"}
    assert not await call.cancel()


async def test_following_what_is_not_there_is_refused(caller):
    with fails("NOT_FOUND"):
        await anext(aiter(caller.follow("no-such-nonce")))


async def test_a_follower_may_leave_early(start, caller):
    release = asyncio.Event()

    async def work(task):
        await task.write("first")
        await release.wait()

    worker = await start("worker", work)
    call = await caller.send(worker.id, "work")
    async for _ in call:
        break
    release.set()
    assert await call.result() == {"message": "first"}


@both_ways
async def test_a_cancel_stops_the_handler(start, caller, hang, live):
    worker = await start("worker", hang)
    call = await caller.send(worker.id, "hang", live=live)
    await hang.began.wait()
    assert await call.cancel()
    await hang.stopped.wait()
    assert [event async for event in call] == []
    with fails("CANCELED"):
        await call.result()


@both_ways
async def test_an_abandoned_call_cancels_its_task(start, caller, hang, live):
    worker = await start("worker", hang)
    calling = asyncio.create_task(caller.call(worker.id, "hang", live=live))
    await hang.began.wait()
    calling.cancel()
    await hang.stopped.wait()


async def test_closing_cancels_the_task_of_a_call(start, caller, hang):
    worker = await start("worker", hang)
    calling = asyncio.create_task(caller.call(worker.id, "hang"))
    await hang.began.wait()
    await caller.close()
    await hang.stopped.wait()
    (error,) = await asyncio.gather(calling, return_exceptions=True)
    assert error.code in ("CANCELED", "CLOSED")


async def test_a_plain_function_streams_from_its_thread_and_hears_of_a_cancel(start, caller):
    go_on, endings = threading.Event(), []

    def work(task):
        task.write(task.wait(task.files[0].text()))
        go_on.wait()
        try:
            while True:
                task.note("working")
        except asyncio.CancelledError:
            endings.append(task.cancelled)
            raise

    worker = await start("worker", work)
    call = await caller.send(worker.id, "work", files=[b"from a file"])
    async for event in call:
        assert event.text == "from a file"
        await call.cancel()
        go_on.set()
    assert await eventually(lambda: endings) == [True]


async def test_a_task_that_ended_while_it_waited_for_its_turn_is_not_begun(start, caller):
    began, release = [], asyncio.Event()

    async def work(task):
        began.append(task.payload["n"])
        await release.wait()

    worker = await start("worker", work, concurrency=1)
    await caller.send(worker.id, "work", {"n": 1})
    await eventually(lambda: began)
    with fails("EXPIRED"):
        await caller.call(worker.id, "work", {"n": 2}, timeout=2)
    await asyncio.sleep(0.5)
    release.set()
    await caller.call(worker.id, "work", {"n": 3})
    assert began == [1, 3]


async def test_a_handler_that_never_stops_writing_fails(start, caller, monkeypatch):
    monkeypatch.setattr("beam_agent._receiving.reporter._MAX_WRITTEN_CHARS", 1000)

    async def babble(task):
        while True:
            await task.write("and so on, ")

    worker = await start("worker", babble)
    with fails("INTENT_HANDLER_ERROR", "return the rest as files"):
        await caller.call(worker.id, "babble")
