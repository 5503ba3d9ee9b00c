// The inbox, webhooks, rules, delegations, keys and the proof of a domain.

import assert from "node:assert/strict";
import { copyFileSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { Failure, generateIdentity } from "beam-agent";
import { Directory, Log, newId } from "./support/directory.js";
import { newFolder } from "./support/program.js";
import { Proxy, serve } from "./support/proxy.js";
import { collect, eventually, fails, gate } from "./support/wait.js";

const directory = await Directory.start({ BEAM_WEBHOOK_ALLOW: "127.0.0.1" });
const caller = await directory.agent();

test("mail is polled for, and answered, failed or discarded", async () => {
  const agent = await directory.agent();
  const calls = [];
  for (const n of [1, 2, 3]) calls.push(await caller.send(agent.id, "sort", { n }));
  const intents = await agent.inbox.poll({ wait: 5 });
  assert.deepEqual(
    intents.map(({ payload }) => payload.n),
    [1, 2, 3],
  );
  assert.deepEqual(await agent.inbox.poll(), []);

  await agent.inbox.answer(intents[0].nonce, "sorted");
  await agent.inbox.fail(intents[1].nonce, new Failure("TORN", "it is torn"));
  await agent.inbox.discard(intents[2].nonce);
  const [answered, failed, discarded] = calls;
  assert.deepEqual(await answered.result(), { message: "sorted" });
  await fails(() => failed.result(), "TORN");
  await fails(() => discarded.result(), "DISCARDED");
  const history = await collect(agent.inbox.history());
  assert.deepEqual(
    history.map(({ success }) => success),
    [undefined, false, true],
  );
});

test("lists go on past their first page", async () => {
  const agent = await directory.agent();
  const calls = await Promise.all(Array.from({ length: 25 }, () => caller.send(agent.id, "sort")));
  const nonces = (list: { nonce: string }[]) => list.map(({ nonce }) => nonce).sort();
  assert.deepEqual(nonces(await collect(agent.inbox.waiting())), nonces(calls));
});

test("a list goes on past an empty page", async (t) => {
  const proxy = await Proxy.start(t, directory.url);
  const agent = await directory.agent({}, { url: proxy.url });
  await Promise.all(Array.from({ length: 25 }, () => caller.send(agent.id, "sort")));
  let dropped = 0;
  proxy.editReply = {
    line: /\/intents$/,
    edit(body) {
      const { intents, nextCursor } = JSON.parse(body);
      dropped = intents.length;
      return JSON.stringify({ intents: [], nextCursor });
    },
  };
  const rest = await collect(agent.inbox.history());
  assert.ok(rest.length > 0);
  assert.equal(dropped + rest.length, 25);
});

test("a refusal is listed, with its rule for the recipient only", async () => {
  const [agent, sender] = [await directory.agent(), await directory.agent()];
  await agent.rules.deny(sender.id);
  await fails(() => sender.call(agent.id, "pay"), "FORBIDDEN");
  const sent = await eventually(
    "it is listed",
    async () => (await collect(sender.inbox.history()))[0],
  );
  assert.deepEqual([sent.refused, sent.errorCode, sent.refusedBy], [true, "FORBIDDEN", undefined]);
  const [received] = await collect(agent.inbox.history({ refused: true }));
  assert.match(String(received.refusedBy), new RegExp(sender.id));
});

test("a webhook's request is verified, and answered afterwards", async (t) => {
  const posted = gate<{ body: string; headers: Record<string, string> }>();
  const hook = await serve(t, async (request, response) => {
    posted.open({ body: await text(request), headers: request.headers as Record<string, string> });
    response.writeHead(202).end();
  });
  const agent = await directory.agent();
  const { secret } = await agent.webhook.set(hook.url);
  const call = await caller.send(agent.id, "greet", { name: "Ann" });
  const { body, headers } = await posted.opened;
  const read = (body: string, key = secret) =>
    agent.webhook.read(new Request(hook.url, { method: "POST", body, headers }), key);

  await fails(() => read(`${body} `), "UNVERIFIED");
  await fails(() => read(body, "whsec_AAAA"), "UNVERIFIED");
  const intent = await read(body);
  await agent.inbox.answer(intent.nonce, `Hello, ${intent.payload.name}`);
  assert.deepEqual(await call.result(), { message: "Hello, Ann" });
  await agent.webhook.remove();
  assert.equal((await caller.lookup(agent.id))?.reachableBy, null);
});

test("rules decide who may write", async () => {
  const logger = new Log();
  const agent = await directory.agent({ "*": () => "admitted" }, { logger });
  const allow = await agent.rules.allow("*@bank.beam.directory", { intent: "pay", minTrust: 0.4 });
  await fails(() => caller.call(agent.id, "pay"), "FORBIDDEN");
  await caller.call(agent.id, "greet");
  const deny = await agent.rules.deny(caller.id);
  await fails(() => caller.call(agent.id, "greet"), "FORBIDDEN");
  await agent.rules.remove(deny.id);
  await caller.call(agent.id, "greet");
  assert.deepEqual(await agent.rules.list(), [allow]);
  assert.equal(allow.minTrust, 0.4);
  // Nobody has claimed the org `bank`.
  assert.ok(allow.warning && logger.text.includes(allow.warning));
});

test("a deputy sends on another's behalf while the delegation lasts", async () => {
  const boss = await directory.agent();
  const agent = await directory.agent({
    book: ({ sender, onBehalfOf }) => ({ sender, onBehalfOf }),
  });
  const book = () => caller.call(agent.id, "book", { 9: "é", a: 1 }, { onBehalfOf: boss.id });
  const delegation = await boss.delegations.add(caller.id, { intent: "book", hours: 1 });
  assert.deepEqual(await book(), { sender: caller.id, onBehalfOf: boss.id });
  assert.deepEqual(await caller.delegations.list(), [delegation]);
  await boss.delegations.remove(delegation.id);
  await fails(book, "FORBIDDEN");
});

test("API keys are made for other programs, and the SDK outlives the end of its tokens", async () => {
  const agent = await directory.agent();
  const first = await agent.keys.createApiKey({ deliveryOnly: true });
  assert.deepEqual(
    (await agent.keys.apiKeys()).map(({ id, deliveryOnly }) => [id, deliveryOnly]),
    [[first.id, true]],
  );
  const second = await agent.keys.createApiKey({ scope: "full", revokeOthers: true });
  assert.deepEqual(
    (await agent.keys.apiKeys()).map(({ scope }) => scope),
    ["full"],
  );
  await agent.keys.revokeApiKey(second.id);
  assert.deepEqual(await agent.keys.apiKeys(), []);
});

test("a rotation replaces the identity file, and the agent goes on answering", async () => {
  const [folder, id] = [newFolder(), newId()];
  const identity = join(folder, "agent.json");
  const agent = await directory.agent({ greet: () => "hello" }, { id, identity });
  await caller.call(id, "greet");

  const { publicKey, previousKey } = await agent.keys.rotate({ revokeOthers: true });
  assert.deepEqual(await caller.call(id, "greet"), { message: "hello" });
  assert.deepEqual(readdirSync(folder), ["agent.json"]);
  assert.equal(JSON.parse(readFileSync(identity, "utf8")).publicKeyBase64, publicKey);
  await agent.keys.revoke(previousKey);
  const history = (await agent.keys.history()).map((key) => [key.status, key.publicKey]);
  assert.deepEqual(Object.fromEntries(history), { active: publicKey, revoked: previousKey });
});

test("the next start finishes a rotation that was cut off", async () => {
  const [folder, id] = [newFolder(), newId()];
  const [identity, old] = [join(folder, "agent.json"), join(newFolder(), "old.json")];
  const agent = await directory.agent({}, { id, identity });
  copyFileSync(identity, old);
  const { publicKey } = await agent.keys.rotate();
  renameSync(identity, join(folder, "next.agent.json"));
  copyFileSync(old, identity);

  await directory.agent({}, { id, identity });
  assert.deepEqual(readdirSync(folder), ["agent.json"]);
  assert.equal(JSON.parse(readFileSync(identity, "utf8")).publicKeyBase64, publicKey);
});

test("a program that keeps its own identity brings the next one", async () => {
  const agent = await directory.agent();
  await fails(() => agent.keys.rotate(), "INVALID_OPTION", "`next`");
  const next = await generateIdentity(agent.id);
  await agent.keys.rotate({ next });
  assert.equal((await caller.lookup(agent.id))?.publicKey, next.publicKeyBase64);
  assert.deepEqual(await agent.call("echo@beam.directory", "repeat", { n: 1 }), { n: 1 });
});

test("a domain is proved by its TXT record", async () => {
  const agent = await directory.agent();
  const claim = await agent.domain.claim("acme.example");
  assert.equal(claim.verified, false);
  directory.dns.txt = claim.txtValue;
  assert.equal((await agent.domain.check()).verified, true);
  assert.equal((await caller.lookup(agent.id))?.domain, "acme.example");
});
