// Messages that are lost, repeated or altered on the way, and what never goes on the way at all.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { generateIdentity, type Task } from "beam-agent";
import { Directory, Log, newId } from "./support/directory.js";
import { firstOf, Proxy } from "./support/proxy.js";
import { collect, eventually, fails, gate } from "./support/wait.js";

const directory = await Directory.start();
const caller = await directory.agent();

test("a bad delivery is ignored, and the agent goes on", async (t) => {
  const [proxy, logger, names] = [await Proxy.start(t, directory.url), new Log(), [] as unknown[]];
  const agent = await directory.agent(
    { greet: ({ payload }) => void names.push(payload.name) },
    { url: proxy.url, logger },
  );
  await caller.call(agent.id, "greet", { name: "Ann" });
  const genuine = String(proxy.received.find((message) => message.includes("Ann")));
  const forged = genuine.replace(/"nonce":"/, "$&new-").replace("Ann", "Eve");

  const deep = `{"type":"intent","frame":${"[".repeat(50_000)}${"]".repeat(50_000)}}`;
  for (const message of ["not JSON", "null", '{"type":"new"}', '{"type":"intent"}', deep, forged]) {
    proxy.inject(message);
  }
  await caller.call(agent.id, "greet", { name: "Bob" });
  assert.deepEqual(names, ["Ann", "Bob"]);
  assert.match(logger.text, /ignored a delivery: .* signature does not verify/);
});

test("a nonce that comes again is not run again, while it runs or after", async (t) => {
  const [proxy, release] = [await Proxy.start(t, directory.url), gate()];
  let runs = 0;
  const work = () => (runs++, release.opened.then(() => "done"));
  const agent = await directory.agent({ work, ping: () => "pong" }, { url: proxy.url });
  const call = await caller.send(agent.id, "work");
  const delivery = await eventually("it comes", () =>
    proxy.received.find((it) => /"work"/.test(it)),
  );

  for (const step of [() => undefined, () => (release.open(), call.result())]) {
    await step();
    proxy.inject(delivery);
    await caller.call(agent.id, "ping");
  }
  assert.equal(runs, 1);
});

test("a result that is lost with its socket is sent again, without a second run", async (t) => {
  const proxy = await Proxy.start(t, directory.url);
  proxy.cutsAt = firstOf(/"type":"result"/);
  let runs = 0;
  const agent = await directory.agent({ work: () => ({ run: ++runs }) }, { url: proxy.url });
  assert.deepEqual(await caller.call(agent.id, "work"), { run: 1 });
  assert.equal(proxy.requests.filter(({ line }) => line.startsWith("GET /ws")).length, 2);
});

test("a past result is sent again under the key that the agent has by then", async (t) => {
  const [proxy, id] = [await Proxy.start(t, directory.url), newId()];
  proxy.drops = firstOf(/"type":"result"/);
  let runs = 0;
  const agent = await directory.agent({ work: () => ({ run: ++runs }) }, { id, url: proxy.url });
  const call = await caller.send(id, "work");
  await eventually("it has answered", () => proxy.sent.some((it) => it.includes('"result"')));
  await agent.keys.rotate({ next: await generateIdentity(id) });
  proxy.inject(String(proxy.received.find((it) => it.includes(call.nonce))));
  assert.deepEqual(await call.result({ signal: AbortSignal.timeout(50_000) }), { run: 1 });
});

test("a task that has gone to another process while it waited is not begun", async (t) => {
  const [proxy, id, release] = [await Proxy.start(t, directory.url), newId(), gate()];
  const options = { id, identity: await generateIdentity(id), shared: true };
  const begun: unknown[] = [];
  const work = ({ payload }: Task) => (begun.push(payload.n), release.opened);
  await directory.agent({ work }, { ...options, url: proxy.url, concurrency: 1 });
  await caller.send(id, "work", { n: 1 });
  const waiting = await caller.send(id, "work", { n: 2 });
  await eventually("both have come", () => proxy.received.some((it) => it.includes(waiting.nonce)));

  const { apiKey } = await (await directory.agent({}, options)).keys.createApiKey();
  const claim = await fetch(`${directory.url}/intents/${waiting.nonce}/progress`, {
    method: "POST",
    headers: { "x-api-key": apiKey },
    body: JSON.stringify({ run: "another", seq: 1, lease: 3600 }),
  });
  assert.ok(claim.ok);
  await sleep(1_500);
  release.open();
  await caller.call(id, "work", { n: 3 });
  assert.deepEqual(begun, [1, 3]);
});

test("closing runs an intent that was handed over before the directory heard of it", async (t) => {
  const proxy = await Proxy.start(t, directory.url);
  const agent = await directory.agent({ greet: () => "hi" }, { url: proxy.url, shutdownGrace: 60 });
  proxy.drops = (message) => /"senderPublicKey"|"draining"/.test(message);
  const call = await caller.send(agent.id, "greet", {}, { live: true });
  const delivery = await eventually("it is on its way", () =>
    proxy.received.find((it) => it.includes(call.nonce)),
  );
  const closing = agent.close();
  proxy.inject(delivery);
  proxy.inject('{"type":"draining"}');
  await closing;
  assert.deepEqual(await call.result(), { message: "hi" });
});

test("an agent that loses its socket while it closes leaves the rest to its successor", async (t) => {
  const [proxy, id, release] = [await Proxy.start(t, directory.url), newId(), gate()];
  const options = { id, identity: await generateIdentity(id) };
  let runs = 0;
  const work = (task: Task) => (runs++, task.write("old").then(() => release.opened));
  const own = { url: proxy.url, concurrency: 1, shutdownGrace: 60 };
  const old = await directory.agent({ work }, { ...options, ...own });
  const [running, waiting] = [await caller.send(id, "work"), await caller.send(id, "work")];
  await eventually("one has its lease", () => proxy.received.some((it) => /progressed/.test(it)));
  await eventually("both have come", () => proxy.received.some((it) => it.includes(waiting.nonce)));

  proxy.cutsAt = (message) => message.includes('"draining"');
  const closing = old.close();
  await eventually("it is cut off", async () => !(await caller.lookup(id))?.connected);
  await sleep(500);
  release.open();
  await closing;
  await directory.agent({ work: () => "new" }, options);
  assert.deepEqual(
    [await running.result(), await waiting.result()],
    [{ message: "old" }, { message: "new" }],
  );
  assert.deepEqual(
    [runs, proxy.requests.filter(({ line }) => /^GET \/ws/.test(line)).length],
    [1, 1],
  );
});

for (const [lost, pattern] of Object.entries({ report: /"progress"/, receipt: /"progressed"/ })) {
  test(`text arrives once although a ${lost} is lost`, async (t) => {
    const proxy = await Proxy.start(t, directory.url);
    proxy.cutsAt = firstOf(pattern);
    const agent = await directory.agent(
      { write: (task) => task.write("one ").then(() => task.write("two")) },
      { url: proxy.url },
    );
    const events = await collect(await caller.send(agent.id, "write"));
    assert.deepEqual(
      events.map(({ text }) => text),
      ["one ", "two"],
    );
    assert.ok([...proxy.sent, ...proxy.received].some((message) => pattern.test(message)));
  });
}

for (const live of [false, true]) {
  test(`when the reply to ${live ? "a live intent" : "mail"} is lost, the same frame goes again`, async (t) => {
    const proxy = await Proxy.start(t, directory.url);
    const [line, isFirst] = [/^POST \/intents(\/send)?\?/, firstOf(/./)];
    proxy.editReply = { line, edit: (body) => (isFirst(body) ? undefined : body) };
    let runs = 0;
    const agent = await directory.agent({ work: () => ({ run: ++runs }) });
    const sender = await directory.agent({}, { url: proxy.url });

    assert.deepEqual(await sender.call(agent.id, "work", {}, { live }), { run: 1 });
    const frames = proxy.requests.filter((it) => line.test(it.line)).map(({ body }) => body);
    assert.deepEqual([frames.length, new Set(frames).size, runs], [2, 1, 1]);
  });
}

test("a result that was altered on the way is refused", async (t) => {
  const proxy = await Proxy.start(t, directory.url);
  proxy.editReply = { line: /^GET \/intents\//, edit: (body) => body.replace("cheap", "dear") };
  const agent = await directory.agent({ price: () => "cheap" });
  const sender = await directory.agent({}, { url: proxy.url });
  await fails(() => sender.call(agent.id, "price"), "UNVERIFIED", agent.id);
});

test("no key or token is in a URL, a log or an error, and no API key is made", async (t) => {
  const [proxy, logger, id] = [await Proxy.start(t, directory.url), new Log(), newId()];
  const identity = await generateIdentity(id);
  const { apiKey } = await caller.keys.createApiKey();
  proxy.cutsAt = firstOf(/"progressed"/);
  const agent = await directory.agent(
    { work: (task) => task.write("text").then(() => Promise.reject(new Error("broken"))) },
    { id, identity, logger, url: `${proxy.url}/k/${apiKey}/` },
  );
  const call = await agent.send(id, "work", {}, { files: [new Uint8Array(1)] });
  await collect(call);
  const errors = [
    await fails(() => call.result(), "INTENT_HANDLER_ERROR"),
    await fails(() => agent.keys.revoke(identity.publicKeyBase64), "INVALID_REQUEST"),
    await fails(() => directory.agent({}, { url: `ftp://localhost/k/${apiKey}` }), "INVALID_URL"),
    await fails(() => directory.agent({}, { url: `localhost?apiKey=${apiKey}` }), "INVALID_URL"),
    await fails(
      () => directory.agent({}, { identity: JSON.stringify(identity) }),
      "INVALID_IDENTITY",
    ),
  ];

  const tokens = new Set(proxy.requests.flatMap(({ token }) => token ?? []));
  assert.equal(tokens.size, 2, "one token of each scope");
  const urls = proxy.requests.map(({ line }) => decodeURIComponent(line));
  const shown = inspect([agent, call, errors, urls, logger.text], {
    depth: null,
    showHidden: true,
    maxStringLength: null,
  });
  for (const secret of [apiKey, identity.privateKeyBase64, ...tokens]) {
    assert.ok(!shown.includes(secret));
  }
  assert.deepEqual(await agent.keys.apiKeys(), []);
});
