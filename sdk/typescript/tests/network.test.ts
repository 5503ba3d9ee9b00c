// Messages that are lost, repeated or altered on the way, and what never goes on the way at all.

import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";
import { generateIdentity } from "beam-agent";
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
