"""Keys that change: by their owner's signature, by an operator, and by loss."""

import pytest
from beam_agent import Failure, generate_identity
from support import fails

pytestmark = pytest.mark.usefixtures("no_recent_records")


async def work(task):
    return {"sealed": task.sealed}


@pytest.fixture
async def worker(start, caller):
    """A sealed agent that has pinned `caller`, and is pinned by it."""
    worker = await start("worker", work, sealed=True)
    await caller.call(worker.id, "work")
    return worker


@pytest.fixture
def replace_identity(directory, start):
    """Has the operator give an agent a new key, and starts it with that."""

    async def replace_identity(name, agent, *handlers, **options):
        await agent.close()
        identity = generate_identity(agent.id)
        body = {"publicKey": identity["publicKeyBase64"]}
        directory.request("PUT", f"/admin/agents/{agent.id}/key", body)
        return await start(name, *handlers, identity=identity, sealing_dir=name, **options)

    return replace_identity


async def test_signed_rotations_are_followed_on_both_sides(worker, caller):
    for agent in (worker, worker, caller, caller):
        await agent.keys.rotate()
    await worker.keys.rotate_encryption_key()
    assert await caller.call(worker.id, "work") == {"sealed": True}


async def test_after_a_leak_the_encryption_key_is_replaced_too(start, caller):
    clerk = await start("clerk", sealed=True)
    await caller.send(clerk.id, "work")
    leaked = await caller.lookup(clerk.id)
    await clerk.keys.rotate(revoke_others=True)
    await clerk.keys.revoke(leaked.public_key)
    record = await caller.lookup(clerk.id)
    assert record.encryption_key["publicKey"] != leaked.encryption_key["publicKey"]
    await caller.send(clerk.id, "work")
    assert len(await clerk.inbox.poll()) == 2


async def test_a_key_that_a_former_identity_key_signed_counts(start, worker, caller):
    await worker.close()
    # Without the folder, this one cannot sign the encryption key anew.
    await (await start("worker", sealing_dir="elsewhere")).keys.rotate()
    for agent in (caller, await start("newcomer")):
        await agent.send(worker.id, "work", sealed=True)
    assert len(await (await start("worker", sealed=True)).inbox.poll()) == 2


async def test_a_senders_former_key_counts_for_waiting_mail_until_it_is_revoked(start, caller):
    clerk = await start("clerk", sealed=True)
    await caller.send(clerk.id, "work")
    await clerk.inbox.poll()
    former = caller._account.identity.key.public_key
    await caller.keys.rotate()
    await caller.send(clerk.id, "work")
    assert len(await clerk.inbox.poll()) == 1

    pins = clerk._account.sealing.pins
    await pins.check_sender(caller.id, former)
    await caller.keys.revoke(former)
    with fails("KEY_CHANGED"):
        await pins.check_sender(caller.id, former)


@pytest.mark.parametrize(("days", "opens"), [(30, True), (0, False)])
async def test_a_replaced_encryption_key_is_kept_for_its_time(start, caller, days, opens):
    clerk = await start("clerk", sealed=True)
    call = await caller.send(clerk.id, "work")
    await clerk.keys.rotate_encryption_key()
    await start("clerk", work, sealed=True, keep_keys_days=days)
    if opens:
        assert await call.result() == {"sealed": True}
    else:
        with fails("SEALING_FAILED", "a key that this agent does not have"):
            await call.result()


async def test_a_worker_finds_a_key_that_another_process_has_made(start, worker, caller):
    await (await start("worker")).keys.rotate_encryption_key()
    assert await caller.call(worker.id, "work") == {"sealed": True}


async def test_a_folder_that_lacks_the_newest_key_does_not_start(start, worker):
    await (await start("worker", sealing_dir="elsewhere")).keys.rotate_encryption_key()
    with fails("KEY_CHANGED", "one sealing folder"):
        await start("worker", sealed=True)


async def test_a_recipients_replaced_identity_must_be_accepted(worker, caller, replace_identity):
    await replace_identity("worker", worker, work, sealed=True)
    with fails("KEY_CHANGED", f"accept_keys('{worker.id}')", f"seal accept {worker.id}"):
        await caller.call(worker.id, "work")
    await caller.accept_keys(worker.id.upper())
    assert await caller.call(worker.id, "work") == {"sealed": True}


async def test_a_senders_replaced_identity_must_be_accepted(worker, caller, replace_identity):
    caller = await replace_identity("caller", caller)
    with fails("KEY_CHANGED", f"at {worker.id}", f"accept_keys('{caller.id}')") as raised:
        await caller.call(worker.id, "work")
    assert isinstance(raised.value, Failure)
    await worker.accept_keys(caller.id)
    assert await caller.call(worker.id, "work") == {"sealed": True}


async def test_ceasing_to_seal_must_be_accepted(start, worker, caller):
    await worker.keys.remove_encryption_key()
    await worker.close()
    await start("worker", work)
    with fails("KEY_CHANGED", "missing"):
        await caller.call(worker.id, "work", sealed=False)
    await caller.accept_keys(worker.id)
    assert await caller.call(worker.id, "work") == {"sealed": False}


async def test_a_flood_of_senders_displaces_no_pin(home, start, worker, monkeypatch):
    monkeypatch.setattr("beam_agent._sealing.pins._MAX_PINNED_SENDERS", 1)
    (pin,) = home.glob("worker*.sealing/peers/*")
    assert await (await start("newcomer")).call(worker.id, "work") == {"sealed": True}
    assert list(pin.parent.iterdir()) == [pin]
