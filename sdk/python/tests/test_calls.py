"""Calls and their results."""

import asyncio
import copy
import enum
import ssl
import sys

import pytest
from beam_agent import Failure
from beam_agent._protocol.exact_json import Number
from support import AWKWARD, eventually, fails
from support.proxy import Proxy

both_ways = pytest.mark.parametrize("live", [False, True], ids=["mail", "live"])


async def repeat(task):
    return {"got": task.payload, "from": task.sender}


@both_ways
async def test_awkward_numbers_and_text_come_back_as_they_went(start, caller, live):
    worker = await start("worker", repeat)
    result = await caller.call(worker.id, "repeat", AWKWARD, live=live)
    # `repr` tells 1.0 from 1 and -0.0 from 0.0, and shows the order of the keys.
    assert repr(result) == repr({"got": AWKWARD, "from": caller.id})
    assert copy.deepcopy(result) == result


async def test_what_the_json_module_takes_is_taken(start, caller):
    class Size(enum.IntEnum):
        LARGE = 3

    worker = await start("worker", repeat)
    result = await caller.call(worker.id, "repeat", {10: (Size.LARGE,), 9: "\ud83d\ude00"})
    assert result["got"] == {"10": [3], "9": "😀"}


async def test_an_integer_that_python_does_not_read_fails_only_its_task(start, caller):
    worker = await start("worker", repeat)
    with fails("INVALID_PAYLOAD", "send it as text"):
        await caller.call(worker.id, "repeat", {"n": Number("9" * 5000)})
    assert (await caller.call(worker.id, "repeat", {"n": 10**4000}))["got"] == {"n": 10**4000}


async def test_nesting_is_refused_where_the_directory_would_refuse_it(start, caller):
    async def nest(task):
        return nested(task.payload["levels"])

    def nested(levels):
        return {"in": nested(levels - 1)} if levels > 1 else {}

    worker = await start("worker", nest)
    assert await caller.call(worker.id, "nest", nested(63) | {"levels": 63}) == nested(63)
    with fails("INVALID_PAYLOAD", "64 levels"):
        await caller.call(worker.id, "nest", nested(64))
    with fails("INTENT_HANDLER_ERROR", "64 levels"):
        await caller.call(worker.id, "nest", {"levels": 64})


async def test_a_handler_returns_a_string_or_nothing_and_a_star_takes_the_rest(start, caller):
    async def greet(task):
        return "Hello"

    worker = await start("worker", greet)
    assert await caller.call(worker.id, "greet") == {"message": "Hello"}
    with fails("INTENT_NOT_FOUND", "'wave'"):
        await caller.call(worker.id, "wave")
    worker.on("*")(lambda task: None)
    assert await caller.call(worker.id, "wave") == {}


@both_ways
async def test_a_failure_keeps_its_code(start, caller, live):
    async def order(task):
        raise Failure("OUT_OF_STOCK", "no more kites")

    worker = await start("worker", order)
    with pytest.raises(Failure) as raised:
        await caller.call(worker.id, "order", live=live)
    assert (raised.value.code, raised.value.message) == ("OUT_OF_STOCK", "no more kites")


async def test_no_fault_of_a_handler_stops_the_agent_or_shows_its_stack(start, caller, caplog):
    async def missing(task):
        return task.payload["question"]

    async def leaves(task):
        sys.exit("bye")

    def exhausted(task):
        return next(iter([]))

    async def not_json(task):
        return {"items": {1, 2}}

    async def no_object(task):
        return 7

    async def too_large(task):
        return {"items": ["x" * 300_000]}

    async def writes_bytes(task):
        await task.write(b"text")

    faults = {
        missing: "KeyError: 'question'",
        leaves: "SystemExit: bye",
        exhausted: "StopIteration",
        not_json: "result['items'] is of type set",
        no_object: "put it in a dict",
        too_large: "256 KiB",
        writes_bytes: "not bytes",
    }
    worker = await start("worker", repeat, *faults)
    for handler, phrase in faults.items():
        with fails("INTENT_HANDLER_ERROR", phrase) as raised:
            await caller.call(worker.id, handler.__name__)
        assert __file__ not in raised.value.message
    assert (await caller.call(worker.id, "repeat"))["got"] == {}
    assert __file__ in caplog.text


@pytest.mark.skipif(sys.version_info < (3, 11), reason="a task cannot tell who was cancelled")
async def test_a_handler_that_awaits_something_cancelled_fails(start, caller):
    async def work(task):
        future = asyncio.Future()
        future.cancel()
        await future

    worker = await start("worker", work)
    with fails("INTENT_HANDLER_ERROR", "CancelledError"):
        await caller.call(worker.id, "work")


async def test_mail_waits_for_its_recipient_and_a_live_intent_does_not(start, caller):
    worker = await start("worker")
    for send in (caller.call, caller.send):
        with fails("OFFLINE"):
            await send(worker.id, "repeat", live=True)
    call = await caller.send(worker.id, "repeat", {"n": 1})
    assert (await call.status()).status == "queued"

    worker.on("repeat")(repeat)
    assert (await call.result())["got"] == {"n": 1}


async def test_an_unknown_recipient_is_refused(id_of, caller):
    with fails("NOT_FOUND", id_of("nobody")):
        await caller.call(id_of("nobody"), "repeat")
    with fails("NOT_FOUND", id_of("nobody")):
        await caller.call(id_of("nobody"), "repeat", live=True)
    with fails("NOT_FOUND", id_of("nobody")):
        await caller.call(id_of("nobody"), "insisted", sealed=True)

    async def logged():
        refusals = [it.intent async for it in caller.inbox.history(refused=True)]
        return len(refusals) > 1 and refusals

    assert await eventually(logged) == ["repeat", "repeat"]


@pytest.mark.parametrize(("live", "code"), [(False, "EXPIRED"), (True, "TIMEOUT")])
async def test_a_deadline_ends_the_call_and_its_handler(start, caller, live, code):
    tasks = []

    async def hang(task):
        tasks.append(task)
        await asyncio.Event().wait()

    worker = await start("worker", hang)
    with fails(code):
        await caller.call(worker.id, "hang", timeout=1.5, live=live)
    await eventually(lambda: all(task.cancelled for task in tasks), seconds=15)


async def test_concurrency_is_bounded(start, caller):
    running, most, release = set(), [], asyncio.Event()

    async def work(task):
        running.add(task.nonce)
        most.append(len(running))
        await release.wait()
        running.remove(task.nonce)

    worker = await start("worker", work, concurrency=3)
    calls = [await caller.send(worker.id, "work", live=True) for _ in range(8)]
    await eventually(lambda: len(running) == 3)
    release.set()
    await asyncio.gather(*(call.result() for call in calls))
    assert (len(most), max(most)) == (8, 3)


async def test_a_caller_with_the_same_identity_leaves_the_worker_its_intents(start, caller):
    worker = await start("worker", repeat)
    twin = await start("worker")
    assert (await twin.call(worker.id, "repeat", live=True))["from"] == worker.id


async def test_requests_and_the_socket_go_over_tls(directory, stack, start, launch, monkeypatch):
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-keyout", "key.pem", "-out", "certificate.pem"]
    making = await launch(
        "openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, *files
    )
    await making.ends()
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("certificate.pem", "key.pem")
    proxy = await stack.enter_async_context(Proxy(directory.url, tls))

    with fails("UNREACHABLE", "certificate"):
        await start("worker", url=proxy.url)
    monkeypatch.setenv("SSL_CERT_FILE", "certificate.pem")
    worker = await start("worker", repeat, url=proxy.url)
    assert (await worker.call(worker.id, "repeat", live=True))["from"] == worker.id


async def test_a_thread_keeps_its_id(start, caller):
    worker = await start("worker")
    worker.on("conversation.message")(lambda task: " ".join(task.payload.values()))
    thread = caller.thread(worker.id, language="de")
    assert await (await thread.say("Hallo")).text() == f"Hallo de {thread.id}"
    call = await caller.thread(worker.id, thread.id).send("Again")
    assert await call.result() == {"message": f"Again {thread.id}"}


async def test_a_need_finds_the_agent_that_matches_most_of_it(start, org):
    seeker = await start("seeker", description="Needs market research")
    partly = await start("stall", repeat, description="Sells at the market")
    best = await start("analyst", description="Researches markets and competitors")
    await start("cook", description="Cooks for someone")

    async def found(**options):
        agents = await seeker.find("Who is RESEARCHING a market?", org=org, **options)
        return [agent.beam_id for agent in agents]

    first, second = await seeker.find("someone to research a market", org=org)
    assert (first.beam_id, second.beam_id) == (best.id, partly.id)
    assert 1 >= first.relevance > second.relevance > 0
    assert await found(limit=1) == [best.id]
    assert await found(reachable=True) == await found(online=True) == [partly.id]
    assert await found(capabilities=["repeat"]) == await found(words="sells") == [partly.id]
    assert await found(min_trust=0.99) == []
    with fails("INVALID_OPTION", "limit"):
        await found(limit=0)


async def test_find_goes_on_past_the_directorys_page(start, caller, org, monkeypatch):
    monkeypatch.setattr("beam_agent._directory.find._MAX_PAGE", 2)
    porters = [await start(f"porter-{n}", description="Carries bags") for n in range(3)]
    for need in ("carry a bag", ""):
        found = await caller.find(need, org=org)
        assert sorted(agent.beam_id for agent in found) == [porter.id for porter in porters]


async def test_an_agent_is_found_by_its_examples(start, caller, org):
    examples = ["Will it rain in Oslo tomorrow?"]
    agent = await start("weather", description="Forecasts", examples=examples)
    [found] = await caller.find("is it raining?", org=org)
    assert (found.beam_id, found.examples) == (agent.id, examples)
    await agent.update_profile(examples=None)
    assert await caller.find("is it raining?", org=org) == []
