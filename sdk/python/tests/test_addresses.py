"""Calls by address: between two directories, and within one."""

import secrets
import socket
from contextlib import ExitStack
from dataclasses import dataclass

import pytest
from beam_agent import Agent, Failure
from support import AWKWARD, eventually, fails
from support.directory import Directory, running_directory
from support.liar import lying_directory
from support.website import website


@dataclass
class Site:
    """An org that federates, and its owner."""

    directory: Directory
    org: str
    domain: str
    owner: Agent
    api_key: str


@pytest.fixture(scope="module")
def directories(tmp_path_factory, name_server):
    def start():
        with socket.create_server(("127.0.0.1", 0)) as free:
            url = f"http://127.0.0.1:{free.getsockname()[1]}"
        return running_directory(
            tmp_path_factory.mktemp("peer"),
            BEAM_DNS_SERVER=name_server.address,
            BEAM_FEDERATION="open",
            BEAM_FEDERATION_ALLOW="127.0.0.0/8",
            BEAM_PUBLIC_URL=url,
            BEAM_RATE_LIMITS="off",
            BEAM_WEBHOOK_ALLOW="127.0.0.1",
        )

    with ExitStack() as stack:
        yield [stack.enter_context(start()) for _ in range(2)]


@pytest.fixture
def federate(stack, name_server):
    async def federate(directory):
        org = f"org-{secrets.token_hex(4)}"
        owner = Agent(f"owner@{org}.beam.directory", url=directory.url)
        await stack.enter_async_context(owner)
        directory.request("PUT", f"/admin/orgs/{org}", {"owner": owner.id})
        claim = await owner.domain.claim(f"{org}.example")
        name_server.txt[claim.txt_name] = claim.txt_value
        assert (await owner.domain.check()).verified
        api_key = (await owner.keys.create_api_key(scope="full")).api_key
        record = directory.request("PUT", f"/orgs/{org}/federation", {}, api_key=api_key)
        name_server.txt[record["txtName"]] = record["txtValue"]
        return Site(directory, org, claim.domain, owner, api_key)

    return federate


@pytest.fixture
async def harbor(federate, directories):
    return await federate(directories[0])


@pytest.fixture
async def quay(federate, directories):
    return await federate(directories[1])


@pytest.fixture
def join(stack):
    """Starts a member of a site's org, which takes intents from every directory."""

    async def join(site, name, *handlers, **options):
        path = f"/orgs/{site.org}/invitations"
        invitation = site.directory.request("POST", path, {}, api_key=site.api_key)["token"]
        options = {"url": site.directory.url, "shutdown_grace": 0, **options}
        agent = Agent(f"{name}@{site.org}.beam.directory", invitation=invitation, **options)
        for handler in handlers:
            agent.on(handler.__name__)(handler)
        await stack.enter_async_context(agent)
        await agent.rules.allow("*@*")
        return agent

    return join


async def repeat(task):
    return {"sender": task.sender, "sealed": task.sealed, **task.payload}


async def stream(task):
    for word in ("one ", "two"):
        await task.write(word)
    return {"files": [await task.files[0].read() * 2]}


both_ways = pytest.mark.parametrize("sealed", [False, True], ids=["plain", "sealed"])


@both_ways
async def test_calls_progress_and_files_cross(harbor, quay, join, sealed):
    worker, caller = (
        await join(quay, "worker", repeat, stream, sealed=sealed),
        await join(harbor, "caller"),
    )
    assert worker.address == f"worker@{quay.domain}"
    record = await caller.lookup(f" {worker.address.upper()}.\n")
    assert (record.address, record.remote) == (worker.address, True)

    expected = {"sender": caller.address, "sealed": sealed}
    for name, live in [(worker.address, True), (record.beam_id, False)]:
        result = await caller.call(name, "repeat", AWKWARD, live=live)
        assert repr(dict(result)) == repr(expected | AWKWARD)
    largest = {"text": "x" * (190 if sealed else 255) * 1024}
    assert await caller.call(worker.address, "repeat", largest) == expected | largest

    nonce = (await caller.send(worker.address, "stream", files=[b"ab" * 50_000])).nonce
    call = caller.follow(nonce)
    assert "".join([event.text async for event in call]) == "one two"
    (file,) = (await call.result()).files
    assert (file.sealed, await file.read()) == (sealed, b"ab" * 100_000)
    status = await call.status()
    assert (status.sender_address, status.recipient_address) == (caller.address, worker.address)


@both_ways
async def test_a_poll_and_a_webhook_name_the_sender_by_address(harbor, quay, join, sealed):
    clerk, caller, posts = (
        await join(quay, "clerk", sealed=sealed),
        await join(harbor, "caller"),
        [],
    )

    def respond(request, body):
        posts.append((body, dict(request.headers)))
        return 202, "text/plain", []

    with website(respond) as url:
        secret = await clerk.webhook.set(url)
        posted = await caller.send(clerk.address, "file")
        intent = await clerk.webhook.receive(*(await eventually(lambda: posts))[0], secret)
    await clerk.inbox.answer(intent.nonce, intent.sender)
    assert await posted.result() == {"message": caller.address}
    await clerk.webhook.remove()

    polled = await caller.thread(clerk.address).send("Hello")
    (intent,) = await clerk.inbox.poll(wait=30)
    assert (intent.sender, intent.signed) == (caller.address, True)
    assert [mail.sender_address async for mail in clerk.inbox.waiting()] == [caller.address]
    await clerk.inbox.fail(intent.nonce, Failure("BUSY", intent.payload["message"]))
    with fails("BUSY", "Hello"):
        await polled.result()


@both_ways
async def test_an_address_of_the_directorys_own_is_called_by_its_id(harbor, join, sealed):
    worker = await join(harbor, "worker", repeat, sealed=sealed)
    result = await harbor.owner.call(worker.address, "repeat")
    assert result == {"sender": harbor.owner.id, "sealed": sealed}


async def test_rules_and_refusals(harbor, quay, join, start, caller):
    # The owners have started before their org had a domain.
    quay.owner.on("repeat")(repeat)
    address = f"owner@{quay.domain}"
    with fails("FORBIDDEN"):
        await harbor.owner.call(address, "repeat")
    await quay.owner.rules.allow(f"*@{harbor.domain}")
    assert (await harbor.owner.call(address, "repeat"))["sender"] == f"owner@{harbor.domain}"

    assert await harbor.owner.lookup(f"nobody@{quay.domain}") is None
    for name in (f"nobody@{quay.domain}", "owner@unknown.example"):
        with fails("NOT_FOUND"):
            await harbor.owner.call(name, "repeat")
    for outsider in (caller, await start("outsider", url=harbor.directory.url)):
        with fails("FORBIDDEN"):
            await outsider.call(address, "repeat", live=True)


@pytest.mark.parametrize(
    "name",
    ["a@example", "a@b_c.example", "a@10.0.0.1", "a@b.c.beam.directory", f"a@{'b' * 55}.org"],
)
async def test_what_is_no_address(caller, name):
    with fails("INVALID_ID", "agent@example.com"):
        await caller.call(name, "repeat")


@pytest.mark.usefixtures("no_recent_records")
async def test_rotations_are_followed_across(harbor, quay, join):
    worker, caller = await join(quay, "worker", repeat, sealed=True), await join(harbor, "caller")
    await caller.call(worker.address, "repeat")
    await worker.keys.rotate()
    await caller.keys.rotate()
    assert (await caller.call(worker.address, "repeat"))["sealed"]


async def test_sealed_mail_waits_for_a_peer_that_is_down(harbor, quay, join):
    worker, caller = await join(quay, "worker", repeat, sealed=True), await join(harbor, "caller")
    await caller.call(worker.address, "repeat")
    quay.directory.kill()
    try:
        call = await (await join(harbor, "caller")).send(worker.address, "repeat")
    finally:
        quay.directory.start()
    assert (await call.result())["sealed"]


@pytest.mark.usefixtures("no_recent_records")
async def test_a_directory_cannot_escape_a_pin_by_another_name(harbor, quay, join):
    worker = await join(quay, "worker", repeat, sealed=True)
    with lying_directory(harbor.directory.url) as liar:
        caller = await join(harbor, "caller", url=liar.url)
        await caller.call(worker.address, "repeat")
        stand_in = (await caller.lookup(worker.address)).beam_id
        liar.rewrite_record(stand_in, encryptionKey=None)
        liar.rewrite_record(
            worker.address, remote=False, beamId="worker@beam.directory", encryptionKey=None
        )
        for name in (worker.address, stand_in):
            with fails("KEY_CHANGED", worker.address):
                await caller.call(name, "repeat")


async def test_accepting_an_address_replaces_no_other_agents_pin(home, harbor, quay, join):
    remote, local = [await join(site, "worker", repeat, sealed=True) for site in (quay, harbor)]
    with lying_directory(harbor.directory.url) as liar:
        caller = await join(harbor, "caller", url=liar.url)
        await caller.call(local.id, "repeat")
        (pin,) = home.glob("caller*.sealing/peers/*")
        pinned = pin.read_text()
        liar.rewrite_record(remote.address, remote=False, beamId=local.id)
        await caller.accept_keys(remote.address)
        assert pin.read_text() == pinned


async def test_a_peer_is_asked_in_the_name_of_the_senders_domain(harbor, quay, federate, join):
    worker, other = await join(quay, "worker", repeat), await federate(harbor.directory)
    await harbor.owner.call(worker.address, "repeat")
    quay.directory.request("PUT", f"/admin/peers/{harbor.domain}", {"effect": "deny"})
    caller = await join(other, "caller")
    assert (await caller.call(worker.address, "repeat"))["sender"] == caller.address


async def test_a_delivery_whose_parts_disagree_is_left_out(harbor, quay, join, caplog):
    with lying_directory(quay.directory.url) as liar:
        clerk, caller = await join(quay, "clerk", url=liar.url), await join(harbor, "caller")
        await caller.send(clerk.address, "file")

        def with_forgeries(reply):
            (message,) = reply["intents"]
            remote = message["remote"]
            # Without a signature, so that it is the comparison which refuses them.
            frame = {name: it for name, it in remote["frame"].items() if name != "signature"}
            changes = [
                {"address": "caller@bank.example"},
                {"address": "caller@bank.example", "frame": frame | {"from": caller.id}},
                {"address": None},
                {"senderPublicKey": message["senderPublicKey"]},
                {"frame": frame | {"from": "boss@beam.directory"}},
                {"frame": frame | {"to": f"boss@{quay.domain}"}},
                {"frame": frame | {"payload": {"forged": True}}},
                {"frame": frame | {"intent": "pay"}},
                {"frame": frame | {"onBehalfOf": quay.owner.id}},
            ]
            forgeries = [message | {"remote": remote | change} for change in changes]
            return {"intents": [*forgeries, remote, message]}

        liar.rewrite_json(".*/inbox", with_forgeries)
        assert [intent.sender for intent in await clerk.inbox.poll(wait=30)] == [caller.address]
    assert caplog.text.count("has ignored a delivery") == 10
