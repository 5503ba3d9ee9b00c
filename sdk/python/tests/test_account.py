"""The inbox, webhooks, rules, delegations, keys and domain proof."""

import asyncio
import json

from beam_agent import Failure, generate_identity
from support import eventually, fails
from support.website import website


async def greet(task):
    return f"Hello, {task.on_behalf_of or task.sender}"


async def test_mail_is_listed_polled_answered_failed_and_discarded(start, caller):
    clerk = await start("clerk")
    calls = [await caller.send(clerk.id, "file", {"n": n}) for n in range(3)]
    nonces = [call.nonce for call in calls]
    assert [mail.nonce async for mail in clerk.inbox.waiting()] == nonces[::-1]

    intents = await clerk.inbox.poll(wait=10, limit=5)
    assert [(it.payload["n"], it.sender, it.signed) for it in intents] == [
        (n, caller.id, True) for n in range(3)
    ]
    assert intents[0].sent_at < intents[0].deadline
    await clerk.inbox.answer(nonces[0], "Filed")
    await clerk.inbox.fail(nonces[1], Failure("NO_ROOM", "the drawer is full"))
    await clerk.inbox.discard(nonces[2])

    assert await calls[0].result() == {"message": "Filed"}
    with fails("NO_ROOM"):
        await calls[1].result()
    with fails("DISCARDED"):
        await calls[2].result()
    history = [(it.recipient, it.status, it.success) async for it in caller.inbox.history()]
    assert history == [
        (clerk.id, "failed", None),
        (clerk.id, "answered", False),
        (clerk.id, "answered", True),
    ]


async def test_a_list_goes_on_past_its_first_page(start, caller):
    clerk = await start("clerk")
    calls = await asyncio.gather(*(caller.send(clerk.id, "file") for _ in range(101)))
    assert {mail.nonce async for mail in clerk.inbox.waiting()} == {call.nonce for call in calls}


async def test_a_webhooks_request_is_verified(start, caller):
    clerk, posts = await start("clerk"), []

    def respond(request, body):
        posts.append((body, dict(request.headers)))
        return 202, "text/plain", []

    with website(respond) as url:
        secret = await clerk.webhook.set(url)
        call = await caller.send(clerk.id, "file", {"n": 1})
        body, headers = (await eventually(lambda: posts))[0]
        await clerk.webhook.remove()

    assert (await caller.lookup(clerk.id)).reachable_by is None
    for wrong in [
        (body + b" ", headers, secret),
        (body, {}, secret),
        (body, headers, "whsec_AAAA"),
    ]:
        with fails("UNVERIFIED"):
            clerk.webhook.read(*wrong)
    intent = clerk.webhook.read(body, headers, secret)
    await clerk.inbox.answer(intent.nonce, intent.payload)
    assert await call.result() == {"n": 1}


async def test_rules_keep_senders_out(start, caller):
    worker = await start("worker", greet)
    denied = await worker.rules.deny(caller.id)
    trusted = await worker.rules.allow("*", intent="pay", min_trust=0.9)
    assert set(await worker.rules.list()) == {denied, trusted}
    with fails("FORBIDDEN"):
        await caller.call(worker.id, "greet")
    await worker.rules.remove(denied.id)
    assert await caller.call(worker.id, "greet") == {"message": f"Hello, {caller.id}"}
    with fails("FORBIDDEN"):
        await caller.call(worker.id, "pay")


async def test_a_rule_for_an_unclaimed_org_has_a_warning(caller, org, caplog):
    rule = await caller.rules.allow(f"*@{org}.beam.directory")
    assert org in rule.warning
    assert rule.warning in caplog.text


async def test_a_refusal_is_listed_with_its_rule_for_the_recipient_only(start, caller):
    clerk = await start("clerk")
    await clerk.rules.deny(caller.id)
    with fails("FORBIDDEN"):
        await caller.call(clerk.id, "pay")

    sent = await eventually(lambda: anext(caller.inbox.history(), None))
    assert (sent.refused, sent.error_code, sent.refused_by) == (True, "FORBIDDEN", None)
    (received,) = [it async for it in clerk.inbox.history(refused=True)]
    assert caller.id in received.refused_by
    assert received.at.tzinfo


async def test_a_deputy_speaks_for_another(start, caller):
    worker, boss = await start("worker", greet), await start("boss")
    delegation = await boss.delegations.add(caller.id, intent="greet", hours=1)
    assert await caller.delegations.list() == [delegation]
    result = await caller.call(worker.id, "greet", on_behalf_of=boss.id)
    assert result == {"message": f"Hello, {boss.id}"}
    await boss.delegations.remove(delegation.id)
    with fails("FORBIDDEN"):
        await caller.call(worker.id, "greet", on_behalf_of=boss.id)


async def test_an_agent_works_on_after_a_rotation(home, start, caller):
    worker = await start("worker", greet, identity="worker.json")
    await caller.call(worker.id, "greet")
    (old,) = await worker.keys.history()
    assert await worker.rules.list() == []

    new_key = await worker.keys.rotate(revoke_others=True)
    await worker.keys.revoke(old.public_key)
    history = {key.public_key: key.status for key in await worker.keys.history()}
    assert history == {old.public_key: "revoked", new_key: "active"}
    assert json.loads((home / "worker.json").read_text())["publicKeyBase64"] == new_key
    assert await worker.rules.list() == []
    assert await caller.call(worker.id, "greet") == {"message": f"Hello, {caller.id}"}


async def test_a_rotation_that_was_cut_off_is_finished_at_the_next_start(home, start, proxy):
    ann = await start("ann", url=proxy.url, identity="ann.json")
    proxy.lose_reply_to = f"POST /agents/{ann.id}/keys/rotate".encode()
    with fails("UNREACHABLE"):
        await ann.keys.rotate()

    ann = await start("ann", identity="ann.json")
    saved = json.loads((home / "ann.json").read_text())
    assert (await ann.lookup(ann.id)).public_key == saved["publicKeyBase64"]
    assert [file.name for file in home.iterdir()] == ["ann.json"]


async def test_a_program_that_keeps_its_identity_brings_the_next(id_of, start):
    ann = await start("ann", identity=generate_identity(id_of("ann")))
    with fails("INVALID_OPTION", "pass it as `next`"):
        await ann.keys.rotate()
    successor = generate_identity(ann.id)
    await ann.keys.rotate(next=successor)
    assert (await ann.lookup(ann.id)).public_key == successor["publicKeyBase64"]


async def test_api_keys_are_made_listed_and_revoked(caller):
    made = await caller.keys.create_api_key(shared=True, delivery_only=True)
    assert made.api_key.startswith("bk_")
    (key,) = await caller.keys.api_keys()
    assert (key.id, key.scope, key.shared, key.delivery_only) == (made.id, "run", True, True)
    await caller.keys.revoke_api_key(made.id)
    assert await caller.keys.api_keys() == []


async def test_a_txt_record_proves_a_domain(caller, name_server):
    claim = await caller.domain.claim("example.com")
    assert not claim.verified

    name_server.txt[claim.txt_name] = claim.txt_value
    assert (await caller.domain.check()).verified
    assert (await caller.lookup(caller.id)).domain == "example.com"
