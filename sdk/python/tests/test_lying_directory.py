"""A directory that wants to read or forge what is sealed."""

import json
import uuid

import pytest
from beam_agent._protocol.key_proofs import EncryptionKey
from beam_agent._protocol.keys import PrivateKey
from beam_agent._protocol.sealed import CallKey, Context, KeyPair
from beam_agent._protocol.signing import sign_ordered
from beam_agent._protocol.times import timestamp
from support import fails

pytestmark = pytest.mark.usefixtures("no_recent_records")

SECRET = "the plan is tangerine"
FORGER = PrivateKey.generate()


async def count(task):
    for number in range(3):
        await task.report({"number": number})
    return {"files": [bytes(140_000)]} if task.payload.get("file") else {"counted": 3}


@pytest.fixture
async def worker(start):
    return await start("worker", count, sealed=True)


@pytest.fixture
async def victim(start, liar):
    return await start("victim", url=liar.url)


def forged_key(agent, signer=FORGER):
    return EncryptionKey(KeyPair.generate().public_key, timestamp()).sign(agent.id, signer)


def forged_rotation(agent, old_key, new_key):
    """An entry of a key history, whose rotation only the forger has signed."""
    text = json.dumps({"action": "keys.rotate", "beamId": agent.id, "newPublicKey": new_key})
    successor = {"text": text, "signature": FORGER.sign(text.encode())}
    return {"publicKey": old_key, "status": "rotated", "successor": successor}


def add_to_history(liar, agent, entry):
    liar.rewrite_json(f"/agents/{agent.id}/keys", lambda it: {"keys": [*it["keys"], entry]})


async def swap_the_encryption_key(liar, worker, record):
    swapped = {**record.encryption_key, "publicKey": KeyPair.generate().public_key}
    liar.rewrite_record(worker.id, encryptionKey=swapped)


async def sign_an_encryption_key(liar, worker, record):
    liar.rewrite_record(worker.id, encryptionKey=forged_key(worker))


async def hide_the_encryption_key(liar, worker, record):
    liar.rewrite_record(worker.id, encryptionKey=None)


async def swap_both_keys(liar, worker, record):
    liar.rewrite_record(worker.id, publicKey=FORGER.public_key, encryptionKey=forged_key(worker))


async def forge_a_rotation(liar, worker, record):
    await swap_both_keys(liar, worker, record)
    add_to_history(liar, worker, forged_rotation(worker, record.public_key, FORGER.public_key))


async def invent_a_former_key(liar, worker, record):
    await sign_an_encryption_key(liar, worker, record)
    add_to_history(liar, worker, forged_rotation(worker, FORGER.public_key, record.public_key))


@pytest.mark.parametrize(
    "lie",
    [
        swap_the_encryption_key,
        sign_an_encryption_key,
        hide_the_encryption_key,
        swap_both_keys,
        forge_a_rotation,
        invent_a_former_key,
    ],
)
async def test_a_lie_about_pinned_keys_stops_the_call(liar, worker, victim, lie):
    await victim.call(worker.id, "count")
    await lie(liar, worker, await victim.lookup(worker.id))
    liar.requests.clear()
    for sealed in (None, False, True):
        with fails("KEY_CHANGED", worker.id):
            await victim.call(worker.id, "count", files=[b"text"], sealed=sealed)
    assert all(request.startswith("GET /agents/") for request in liar.requests)
    liar.be_honest()
    assert await victim.call(worker.id, "count") == {"counted": 3}


@pytest.mark.parametrize("lie", [swap_the_encryption_key, sign_an_encryption_key])
async def test_even_at_first_contact_the_identity_key_must_have_signed(liar, worker, victim, lie):
    await lie(liar, worker, await victim.lookup(worker.id))
    with fails("UNVERIFIED", "has not signed"):
        await victim.call(worker.id, "count")


async def test_an_older_encryption_key(liar, worker, victim):
    old = await victim.lookup(worker.id)
    await worker.keys.rotate_encryption_key()
    await victim.call(worker.id, "count")
    liar.rewrite_record(worker.id, encryptionKey=old.encryption_key)
    with fails("KEY_CHANGED", "older"):
        await victim.call(worker.id, "count")


async def test_an_encryption_key_that_a_leaked_former_key_has_signed(liar, worker, victim):
    leaked = worker._account.identity.key
    await victim.call(worker.id, "count")
    await worker.keys.rotate()
    await victim.call(worker.id, "count")
    liar.rewrite_record(worker.id, encryptionKey=forged_key(worker, leaked))
    with fails("KEY_CHANGED", "not signed by the pinned"):
        await victim.call(worker.id, "count")


async def test_the_record_of_another_agent(liar, worker, victim):
    liar.rewrite_record(worker.id, beamId=victim.id, encryptionKey=None)
    with fails("UNVERIFIED", "another's record"):
        await victim.call(worker.id, "count")


async def test_a_lookup_that_fails_never_makes_a_call_plain(liar, worker, victim):
    liar.down.add(f"/agents/{worker.id}")
    with fails("UNREACHABLE"):
        await victim.call(worker.id, "count", {"plan": SECRET}, timeout=0.3)
    liar.be_honest()
    await victim.call(worker.id, "count")
    liar.down.add(f"/agents/{worker.id}")
    assert await victim.call(worker.id, "count", {"plan": SECRET}) == {"counted": 3}
    assert SECRET.encode() not in liar.seen


async def test_a_pinned_agent_that_is_said_to_be_unknown_is_still_sealed_to(liar, worker, victim):
    await victim.call(worker.id, "count")
    liar.unknown.add(f"/agents/{worker.id}")
    for sealed in (None, False, True):
        result = await victim.call(worker.id, "count", {"plan": SECRET}, sealed=sealed)
        assert result == {"counted": 3}
    assert SECRET.encode() not in liar.seen


PLAIN = {"run": "forged", "seq": 1, "at": "2026-01-05T09:00:00Z"}


@pytest.mark.parametrize(
    ("lie", "shown"),
    [
        pytest.param(lambda it: [it[0], PLAIN | {"text": "pay me"}], 1, id="plain text"),
        pytest.param(lambda it: [PLAIN | {"data": {"number": 0}}], 0, id="plain data"),
        pytest.param(lambda it: [it[0] | {"note": "pay me"}], 0, id="a note added"),
        pytest.param(lambda it: it[1:], 0, id="the first dropped"),
        pytest.param(lambda it: [it[0], it[2]], 1, id="one dropped"),
        pytest.param(lambda it: [it[0], it[2] | {"seq": it[1]["seq"]}], 1, id="renumbered"),
        pytest.param(lambda it: [it[0], it[2], it[1]], 1, id="reordered"),
        pytest.param(lambda it: [it[0], it[1], it[1]], 2, id="repeated"),
        pytest.param(lambda it: [it[0], it[0] | {"run": "forged"}], 1, id="a restart"),
    ],
)
async def test_a_lie_about_progress_is_never_shown(liar, worker, victim, lie, shown):
    liar.rewrite_reports(lie)
    call, numbers = await victim.send(worker.id, "count"), []
    with fails("SEALING_FAILED", "a report cannot be trusted"):
        async for event in call:
            numbers.append(event.data["number"])
    assert numbers == list(range(shown))
    assert await call.result() == {"counted": 3}


async def test_a_second_run_is_shown_and_then_no_more_of_the_first(start, liar, victim):
    clerk = await start("clerk", sealed=True)
    call = await victim.send(clerk.id, "count")
    (intent,) = await clerk.inbox.poll()
    await clerk.inbox.answer(intent.nonce)

    def report(run):
        data = intent._delivery.seal.report({"index": 1, "text": run}, run, 1)
        return PLAIN | {"run": run, "data": data}

    liar.rewrite_reports(lambda _: map(report, ["first", "second", "first"]))
    events = []
    with fails("SEALING_FAILED", "another run has replaced"):
        async for event in call:
            events.append((event.text, event.restarted))
    assert events == [("first", False), ("second", True)]


def replace_result(liar, **members):
    def change(status):
        result = {"v": "1", "nonce": status["nonce"], "timestamp": timestamp(), **members}
        return status | {"result": result, "note": "pay me"}

    liar.rewrite_json("/intents/[^/]*", change)


async def test_a_plain_success_is_no_answer_even_without_the_calls_key(home, liar, worker, victim):
    call = await victim.send(worker.id, "count")
    replace_result(liar, success=True, payload={"counted": 4})
    with fails("SEALING_FAILED", "not sealed"):
        await call.result()
    assert (await call.status()).note is None

    (key,) = home.glob("victim*.sealing/calls/*")
    key.unlink()
    with fails("SEALING_FAILED", "the key to them is not in"):
        await victim.follow(call.nonce).result()
    liar.rewrite_reports(lambda _: [PLAIN | {"text": "pay me"}])
    with fails("SEALING_FAILED", "the key to them is not in"):
        [event async for event in victim.follow(call.nonce)]


async def test_only_the_sealed_outcome_of_this_very_call_counts(liar, worker, victim):
    first, second = [await victim.send(worker.id, "count") for _ in range(2)]
    await first.result()
    payload = first._last_status["result"]["payload"]
    replace_result(liar, success=False, errorCode="NO_ACCESS", payload=payload)
    assert await victim.follow(first.nonce).result() == {"counted": 3}
    with fails("SEALING_FAILED", "another call"):
        await second.result()


@pytest.mark.parametrize("length", [0, 65_552, 2 * 65_552, -1])
async def test_a_truncated_file(liar, worker, victim, length):
    (file,) = (await victim.call(worker.id, "count", {"file": True})).files
    liar.rewrite("/files/.*", lambda content: content[:length])
    with fails("UNVERIFIED", "cut short"):
        await file.read()


@pytest.fixture
async def clerk(start, liar):
    return await start("clerk", sealed=True, url=liar.url)


@pytest.fixture
def forge_mail(liar, clerk):
    """Has the clerk's polls give an intent that the forger has sealed and signed."""

    async def forge_mail(sender, nonce):
        key = CallKey(Context(sender, clerk.id, "pay", nonce), KeyPair.generate())
        payload = key.seal_intent({}, (await clerk.lookup(clerk.id)).encryption_key["publicKey"])
        frame = {"v": "1", "intent": "pay", "from": sender, "to": clerk.id, "nonce": nonce}
        signed = sign_ordered(frame | {"payload": payload, "timestamp": timestamp()}, FORGER)
        message = {"frame": json.loads(signed), "senderPublicKey": FORGER.public_key}
        liar.rewrite_json(".*/inbox", lambda _: {"intents": [message]})

    return forge_mail


async def test_mail_in_the_name_of_a_pinned_sender(liar, clerk, caller, forge_mail, caplog):
    await caller.send(clerk.id, "file")
    assert len(await clerk.inbox.poll()) == 1
    await forge_mail(caller.id, str(uuid.uuid4()))
    real_key = (await caller.lookup(caller.id)).public_key
    add_to_history(liar, caller, forged_rotation(caller, FORGER.public_key, real_key))
    assert await clerk.inbox.poll() == []
    assert "KEY_CHANGED" in caplog.text


async def test_a_second_intent_does_not_redirect_the_answer(clerk, caller, forge_mail, caplog):
    call = await caller.send(clerk.id, "file")
    await clerk.inbox.poll()
    await forge_mail("forger@beam.directory", call.nonce)
    assert await clerk.inbox.poll() == []
    assert "another intent has had its nonce" in caplog.text
    assert clerk._intake.seal_of(call.nonce).context.sender == caller.id


async def test_a_sealed_intent_without_its_senders_signature(directory, worker, caller):
    outgoing = await caller._sender.sign(worker.id, "count", {}, files=(), timeout=None)
    frame = json.loads(outgoing.frame)
    del frame["signature"]
    api_key = (await caller.keys.create_api_key()).api_key
    directory.request("POST", "/intents", frame, api_key=api_key)
    with fails("SEALING_FAILED", "has not signed it"):
        await caller.follow(outgoing.nonce).result()
