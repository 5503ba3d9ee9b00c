// Agents at two directories, which know each other by their addresses.

import assert from "node:assert/strict";
import { test } from "node:test";
import { platform } from "#platform";
import { generateIdentity, type Handler } from "beam-agent";
import { signIntent } from "../dist/protocol/intents.js";
import { SealedCall } from "../dist/sending/sealed-call.js";
import { atHome, newId } from "./support/directory.js";
import { Proxy, webhook } from "./support/proxy.js";
import { Site } from "./support/site.js";
import { aborted, collect, eventually, fails, gate } from "./support/wait.js";

const [harbor, quay] = await Promise.all([
  Site.start("harbor.example"),
  Site.start("quay.example"),
]);
const { agent: caller, address: callersAddress } = await harbor.member();
const who: Handler = ({ sender, sealed, signed }) => ({ sender, sealed, signed });

for (const sealed of [false, true]) {
  const kind = sealed ? "sealed" : "plain";

  test(`a ${kind} call crosses with its progress and files`, async () => {
    const shout: Handler = async (task) => {
      await task.write(`${task.sender} says ${task.payload.word}`);
      return { files: [new Blob([(await task.files[0].text()).toUpperCase()])] };
    };
    const { address } = await quay.member({ shout }, { sealed });
    const call = await caller.send(
      address,
      "shout",
      { word: "grüß" },
      { files: [new Blob(["a file"])] },
    );
    const message = `${callersAddress} says grüß`;
    assert.deepEqual(
      (await collect(call)).map(({ text }) => text),
      [message],
    );
    const { files = [], ...result } = await caller.follow(call.nonce).result();
    assert.deepEqual(
      [result, files[0].sealed, await files[0].text()],
      [{ message }, sealed, "A FILE"],
    );
    const { fromAddress, toAddress } = await call.status();
    assert.deepEqual([fromAddress, toAddress], [callersAddress, address]);
  });

  test(`a ${kind} agent is reached live and in a thread, by its address or its stand-in`, async () => {
    const { address } = await quay.member({ "*": who }, { sealed });
    const record = await caller.lookup(address);
    assert.deepEqual([record?.remote, record?.address], [true, address]);
    const expected = { sender: callersAddress, sealed, signed: true };
    for (const name of [` ${address.toUpperCase()}. `, String(record?.beamId)]) {
      assert.deepEqual(await caller.call(name, "who", {}, { live: true }), expected);
      assert.deepEqual(await caller.thread(name).say("Hello"), expected);
    }
  });

  test(`a ${kind} agent of one's own directory is written to by its ID`, async () => {
    const { address } = await harbor.member({ who }, { sealed });
    assert.deepEqual(await caller.call(address, "who"), {
      sender: caller.id,
      sealed,
      signed: true,
    });
  });

  test(`a ${kind} payload of nearly the limit crosses to a socket and to a webhook`, async (t) => {
    const payload = { text: "x".repeat(sealed ? 195_000 : 260_000) };
    const { address } = await quay.member({ repeat: (task) => task.payload }, { sealed });
    assert.deepEqual(await caller.call(address, "repeat", payload, { live: true }), payload);

    const [hooked, { url, posted }] = [await quay.member({}, { sealed }), await webhook(t)];
    const { secret } = await hooked.agent.webhook.set(url);
    const call = await caller.send(hooked.address, "repeat", payload);
    const intent = await hooked.agent.webhook.read(await posted, secret);
    await hooked.agent.inbox.answer(intent.nonce, intent.payload);
    assert.deepEqual([intent.sender, await call.result()], [callersAddress, payload]);
  });

  test(`${kind} mail that has crossed is listed, polled and answered`, async () => {
    const { agent, address } = await quay.member({}, { sealed });
    const call = await caller.send(address, "add", { n: 1 });
    const mail = await eventually(
      "it waits",
      async () => (await collect(agent.inbox.waiting()))[0],
    );
    const [intent] = await agent.inbox.poll();
    assert.deepEqual(
      [mail.fromAddress, intent.sender, intent.payload],
      [callersAddress, callersAddress, { n: 1 }],
    );
    await agent.inbox.answer(intent.nonce, { n: 2 });
    assert.deepEqual(await call.result(), { n: 2 });
  });
}

test("a handler calls its sender back, and hears of a cancel", async () => {
  const [called, stopped] = [gate(), gate<string>()];
  const { agent: asker } = await harbor.member({ ping: () => called.open() }, { sealed: true });
  const wait: Handler = async (task) => {
    await agent.call(task.sender, "ping");
    stopped.open((await aborted(task.signal)).code);
  };
  const { agent, address } = await quay.member({ wait }, { sealed: true });
  const call = await asker.send(address, "wait");
  await called.opened;
  await eventually("the call back has ended", async () =>
    (await collect(agent.inbox.history())).some(({ success }) => success),
  );
  await call.cancel();
  assert.equal(await stopped.opened, "CANCELED");
});

test("a sealed intent needs its sender's signature, over both addresses", async () => {
  const identity = await generateIdentity(newId());
  const { agent: sender, address: own } = await harbor.member(
    {},
    { id: identity.beamId, identity },
  );
  const { address } = await quay.member({ who }, { sealed: true });
  const { apiKey } = await sender.keys.createApiKey();
  const key = String((await sender.lookup(address))?.encryptionKey?.publicKey);

  for (const [from, isSigned, reason] of [
    [own, false, "has not signed"],
    [sender.id, true, "must sign its address"],
  ] as const) {
    const header = { from, to: address, intent: "who", nonce: crypto.randomUUID() };
    const payload = await (await SealedCall.begin(header)).seal(key, new Map());
    const draft = { ...header, payload, timestamp: new Date().toISOString() };
    const frame = JSON.parse(
      await signIntent(draft, await platform.signer(identity.privateKeyBase64)),
    );
    if (!isSigned) delete frame.signature;
    await harbor.directory.request(apiKey, "POST", "/intents", frame);
    await fails(() => sender.follow(header.nonce).result(), "SEALING_FAILED", reason);
  }
});

test("rules name addresses, and an unknown one is not found", async () => {
  const { agent, address, rule } = await quay.member({ who });
  await agent.rules.remove(rule.id);
  const calling = () => caller.call(address, "who", {}, { live: true });
  await fails(calling, "FORBIDDEN");
  await agent.rules.allow("*@harbor.example");
  await calling();
  await agent.rules.deny(callersAddress);
  await fails(calling, "FORBIDDEN");

  assert.equal(await caller.lookup("nobody@quay.example"), null);
  await fails(() => caller.call("nobody@quay.example", "who"), "NOT_FOUND");
  const outsider = await harbor.directory.agent({}, { id: "outsider@beam.directory" });
  await fails(() => outsider.call(address, "who"), "FORBIDDEN");
});

test("rotations are followed across directories", async () => {
  const ours = atHome();
  const { agent: sender } = await harbor.member({}, ours);
  const { agent, address } = await quay.member({ who }, { ...atHome(), sealed: true });
  await sender.call(address, "who");
  await Promise.all([sender.keys.rotate(), agent.keys.rotate()]);
  await agent.keys.rotateEncryptionKey();
  assert.equal((await (await harbor.directory.agent({}, ours)).call(address, "who")).sealed, true);
});

test("a pinned address is not got round by its stand-in, nor by calling it local", async (t) => {
  const [proxy, ours] = [await Proxy.start(t, harbor.directory.url), atHome()];
  const { agent, address } = await quay.member({ who }, { sealed: true });
  await (await harbor.member({}, ours)).agent.call(address, "who");
  const sender = await harbor.directory.agent({}, { ...ours, url: proxy.url });
  const standIn = String((await sender.lookup(address))?.beamId);

  for (const [name, lie] of [
    [standIn, {}],
    [address, { remote: undefined, beamId: agent.id }],
  ] as const) {
    const edit = (body: string) =>
      JSON.stringify({ ...JSON.parse(body), ...lie, encryptionKey: undefined });
    proxy.editReply = { line: /^GET \/agents\//, edit };
    await fails(() => sender.call(name, "who"), "KEY_CHANGED", address);
  }
});

test("a delivery whose `remote` is not what was attested is ignored", async (t) => {
  const proxy = await Proxy.start(t, quay.directory.url);
  const { agent, address } = await quay.member({}, { url: proxy.url });
  for (const n of [1, 2]) await caller.send(address, "add", { n });
  const deliveries: { remote: Record<string, object> }[] = [];
  const line = /\/inbox/;
  proxy.editReply = { line, edit: (body) => (deliveries.push(...JSON.parse(body).intents), body) };
  await eventually(
    "both have come",
    async () => (await agent.inbox.poll({ wait: 1 }), deliveries.length === 2),
  );

  const [genuine, other] = deliveries;
  const intents = [
    { address: callersAddress.replace("harbor", "bank") },
    { address: "boss@harbor.example" },
    { address: newId() },
    { frame: other.remote.frame },
    { frame: { ...genuine.remote.frame, to: "other@quay.example" } },
    { senderPublicKey: (await agent.lookup(agent.id))?.publicKey },
    {},
  ].map((change) => ({ ...genuine, remote: { ...genuine.remote, ...change } }));
  const bare = { type: "intent", ...genuine.remote };
  proxy.editReply = { line, edit: () => JSON.stringify({ intents: [bare, ...intents] }) };
  assert.deepEqual(
    (await agent.inbox.poll()).map(({ sender }) => sender),
    [callersAddress],
  );
});

test("while the other directory is down, mail is sealed to the pinned key and waits", async () => {
  const ours = atHome();
  const [sealed, plain] = [
    await quay.member({ who }, { sealed: true }),
    await quay.member({ who }),
  ];
  await (await harbor.member({}, ours)).agent.call(sealed.address, "who");
  const sender = await harbor.directory.agent({}, ours);

  await quay.directory.kill();
  await fails(() => sender.send(plain.address, "who", {}, { timeout: 0.3 }), "UNAVAILABLE");
  const calls = [
    await sender.send(sealed.address, "who"),
    await sender.send(plain.address, "who", {}, { sealed: false }),
  ];
  await quay.directory.serve();
  const results = await Promise.all(calls.map((call) => call.result()));
  assert.deepEqual(
    results.map((result) => result.sealed),
    [true, false],
  );
});
