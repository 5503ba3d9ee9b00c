// A directory that lies, played by a proxy in front of an honest one.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test, type TestContext } from "node:test";
import { platform } from "#platform";
import { generateIdentity, type AgentRecord, type Call, type IdentityData } from "beam-agent";
import { signIntent } from "../dist/protocol/intents.js";
import { write } from "../dist/protocol/spelling.js";
import { sealEnvelope } from "../dist/sealing/envelope.js";
import { SealingFolder } from "../dist/sealing/folder.js";
import { OpeningKey } from "../dist/sealing/hpke.js";
import { Pins } from "../dist/sealing/pins.js";
import { signEncryptionKey } from "../dist/sealing/signed-keys.js";
import { atHome, Directory, Log, newId } from "./support/directory.js";
import { newFolder } from "./support/program.js";
import { Proxy } from "./support/proxy.js";
import { collect, eventually, fails, gate } from "./support/wait.js";

const directory = await Directory.start({ BEAM_RATE_LIMITS: "off" });
const agent = await directory.agent(
  {
    async count(task) {
      for (const n of [1, 2, 3]) await task.report({ n });
      return { files: [new Uint8Array(140_000)] };
    },
  },
  { sealed: true },
);
const replacedKey = (await agent.lookup(agent.id))?.encryptionKey;
await agent.keys.rotateEncryptionKey();

const liar = await generateIdentity(agent.id);
const signAs = (identity: IdentityData) => platform.signer(identity.privateKeyBase64);
const { publicKey } = await OpeningKey.generate();
const createdAt = new Date(Date.now() + 1000).toISOString();
const liarsKey = await signEncryptionKey(
  { agent: agent.id, publicKey, createdAt },
  await signAs(liar),
);

/** A key history in which the liar's key is a former one, and has signed for the agent's. */
const [present] = await agent.keys.history();
const text = JSON.stringify({
  action: "keys.rotate",
  beamId: agent.id,
  newPublicKey: present.publicKey,
});
const successor = { text, signature: await (await signAs(liar))(text) };
const history = [present, { publicKey: liar.publicKeyBase64, status: "rotated", successor }];

/** A caller that has called the agent honestly, and has now started again behind the proxy. */
async function deceived(t: TestContext) {
  const [proxy, home] = [await Proxy.start(t, directory.url), atHome()];
  const call = await (await directory.agent({}, home)).send(agent.id, "count");
  await call.result();
  const caller = await directory.agent({}, { ...home, url: proxy.url });
  return { proxy, home, caller, call: caller.follow(call.nonce) };
}

function editRecord(proxy: Proxy, change: (record: AgentRecord) => object) {
  proxy.editReply = {
    line: /^GET \/agents\//,
    edit(body) {
      const reply = JSON.parse(body);
      return JSON.stringify(reply.keys ? { keys: history } : { ...reply, ...change(reply) });
    },
  };
}

const sentIntents = ({ requests }: Proxy) =>
  requests.filter(({ line }) => /^POST \/intents/.test(line));

const LIES_ABOUT_KEYS: Record<string, (record: AgentRecord) => object> = {
  "swaps the encryption key": (it) => ({
    encryptionKey: { ...it.encryptionKey, publicKey, createdAt },
  }),
  "has an invented former key sign another": () => ({ encryptionKey: liarsKey }),
  "hides the encryption key": () => ({ encryptionKey: undefined }),
  "gives an older encryption key": () => ({ encryptionKey: replacedKey }),
  "swaps both keys": () => ({ publicKey: liar.publicKeyBase64, encryptionKey: liarsKey }),
};

for (const [lie, change] of Object.entries(LIES_ABOUT_KEYS)) {
  test(`nothing is sent when the directory ${lie}`, async (t) => {
    const { proxy, caller } = await deceived(t);
    editRecord(proxy, change);
    for (const sealed of [undefined, true, false]) {
      await fails(() => caller.call(agent.id, "count", {}, { sealed }), "KEY_CHANGED", agent.id);
    }
    assert.deepEqual(sentIntents(proxy), []);
  });
}

test("nor at first contact, for a key that is not signed or a record that is another's", async (t) => {
  const proxy = await Proxy.start(t, directory.url);
  for (const change of [
    LIES_ABOUT_KEYS["swaps the encryption key"],
    () => ({ beamId: newId(), encryptionKey: undefined }),
    () => ({ remote: true, address: "thief@quay.example" }),
  ]) {
    editRecord(proxy, change);
    const caller = await directory.agent({}, { url: proxy.url });
    await fails(() => caller.call(agent.id, "count"), "UNVERIFIED");
  }
  assert.deepEqual(sentIntents(proxy), []);
});

test("when lookups fail, a pinned key is used, and without one nothing is sent", async (t) => {
  const { proxy, caller } = await deceived(t);
  const stranger = await directory.agent({}, { url: proxy.url });
  proxy.editReply = { line: /^GET \/agents\//, edit: () => undefined };
  await fails(() => stranger.call(agent.id, "count", {}, { timeout: 0.3 }), "UNREACHABLE");
  assert.deepEqual(sentIntents(proxy), []);
  assert.equal((await caller.call(agent.id, "count")).files?.[0].sealed, true);

  const waiting = stranger.call(agent.id, "count");
  const asked = proxy.requests.length;
  await eventually("it has asked again", () => proxy.requests.length > asked + 1);
  proxy.editReply = undefined;
  assert.equal((await waiting).files?.[0].sealed, true);
});

test("a key history that comes late does not undo what was pinned meanwhile", async () => {
  const rotating = await directory.agent({}, { ...atHome(), sealed: true });
  const { previousKey, publicKey: identityKey } = await rotating.keys.rotate();
  const [keys, record] = [await rotating.keys.history(), await agent.lookup(rotating.id)];
  const [asked, late] = [gate(), gate()];
  const delays = [late.opened];
  async function keyHistory() {
    asked.open();
    await delays.pop();
    return keys;
  }
  const folder = new SealingFolder(() => Promise.resolve(newFolder()));
  const pins = new Pins(folder, { keyHistory }, new Log());

  await pins.checkSender(rotating.id, previousKey);
  const delayed = pins.checkSender(rotating.id, identityKey);
  await asked.opened;
  await pins.checkRecipient(rotating.id, record as AgentRecord);
  late.open();
  await delayed;
  const pin = await pins.get(rotating.id);
  assert.equal(pin?.encryptionKey?.publicKey, record?.encryptionKey?.publicKey);
});

test("a pinned agent that is said to be unknown is still sealed to", async (t) => {
  const [home, gone] = [atHome(), await directory.agent({}, { sealed: true })];
  await (await directory.agent({}, home)).send(gone.id, "count");
  await gone.delete();
  const proxy = await Proxy.start(t, directory.url);
  const caller = await directory.agent({}, { ...home, url: proxy.url });
  await fails(() => caller.call(gone.id, "count", { plan: "secret" }), "NOT_FOUND");
  assert.match(sentIntents(proxy)[0].body, /"payload":\{"\$sealed"/);
});

type Report = Record<string, unknown>;

function editProgress(proxy: Proxy, change: (reports: Report[]) => Report[]) {
  proxy.editReply = {
    line: /\/events/,
    edit(body) {
      const data = Array.from(body.matchAll(/^data: ?(.*)$/gm), ([, json]) => json);
      const reports = change(data.slice(0, -1).map((json) => JSON.parse(json)));
      const events = reports.map(
        (report) => `event: progress\ndata: ${JSON.stringify(report)}\n\n`,
      );
      return `${events.join("")}event: end\ndata: ${data.at(-1)}\n\n`;
    },
  };
}

/** What a follower is shown before the SDK stops it. */
async function shownBy(call: Call) {
  const shown: unknown[] = [];
  await fails(async () => {
    for await (const { data } of call) shown.push(data?.n);
  }, "SEALING_FAILED");
  return shown;
}

const LIES_ABOUT_PROGRESS: Record<string, (reports: Report[]) => Report[]> = {
  "injects a plain report": ([one, two]) => [one, { ...two, data: { n: 9 }, text: "plain" }],
  "drops a report": ([one, , three]) => [one, three],
  "drops a report, and renumbers the next": ([one, two, three]) => [
    one,
    { ...three, seq: two.seq },
  ],
  "reorders reports": ([one, two, three]) => [one, three, two],
  "repeats a report": ([one]) => [one, one],
  "repeats a report as another run's": ([one]) => [one, { ...one, run: "other" }],
};

for (const [lie, change] of Object.entries(LIES_ABOUT_PROGRESS)) {
  test(`progress stops, and the result stands, when the directory ${lie}`, async (t) => {
    const { proxy, call } = await deceived(t);
    editProgress(proxy, change);
    assert.deepEqual(await shownBy(call), [1]);
    assert.equal((await call.result()).files?.length, 1);
  });
}

test("plain text beside a sealed report, or as the status's note, is not shown", async (t) => {
  const { proxy, call } = await deceived(t);
  editProgress(proxy, (reports) => reports.map((it) => ({ ...it, text: "plain", note: "plain" })));
  const events = await collect(call);
  proxy.editReply = {
    line: /^GET \/intents/,
    edit: (body) => body.replace("{", '{"note":"plain",'),
  };
  assert.equal(events.length, 3);
  assert.doesNotMatch(JSON.stringify([events, await call.status()]), /plain/);
});

test("a run that another has replaced is not shown again", async (t) => {
  const [proxy, home] = [await Proxy.start(t, directory.url), { ...atHome(), sealed: true }];
  const worker = await directory.agent({}, home);
  const call = await (await directory.agent({}, { url: proxy.url })).send(worker.id, "count");
  const [{ nonce }] = await worker.inbox.poll();
  await worker.inbox.answer(nonce);
  const replies = `${home.identity}.sealing/replies`;
  const reply = JSON.parse(readFileSync(join(replies, readdirSync(replies)[0]), "utf8"));

  const reports: Report[] = [];
  for (const [n, run] of ["first", "second", "first"].entries()) {
    const content = JSON.stringify({ index: 1, data: { n } });
    const data = await sealEnvelope(
      reply.replyKey,
      { ...reply, nonce },
      ["progress", run, 1],
      content,
    );
    reports.push({ run, seq: 1, data: JSON.parse(write(data)) });
  }
  editProgress(proxy, () => reports);
  assert.deepEqual(await shownBy(call), [0, 1]);
});

function editResult(proxy: Proxy, change: (result: Report) => Report) {
  proxy.editReply = {
    line: /^GET \/intents\/[^/]*$/,
    edit(body) {
      const status = JSON.parse(body);
      return JSON.stringify({
        ...status,
        result: { ...change(status.result), signature: undefined },
      });
    },
  };
}

test("a plain success is refused, also by a follower that has only the pin", async (t) => {
  const { proxy, home, caller, call } = await deceived(t);
  editResult(proxy, (result) => ({ ...result, payload: { message: "plain" } }));
  await fails(() => call.result(), "SEALING_FAILED", "plain");
  await fails(() => caller.call(agent.id, "count"), "SEALING_FAILED", "plain");

  const keyless = await directory.agent({}, { ...home, url: proxy.url, sealingDir: newFolder() });
  await keyless.acceptKeys(agent.id);
  await fails(() => keyless.follow(call.nonce).result(), "SEALING_FAILED", "plain");
  editProgress(proxy, ([one]) => [{ ...one, data: { n: 9 } }]);
  assert.deepEqual(await shownBy(keyless.follow(call.nonce)), []);
});

test("a failure is not turned into a success, nor one task's result into another's", async (t) => {
  const { proxy, caller, call } = await deceived(t);
  let payload: unknown;
  editResult(proxy, (result) => ({
    ...result,
    success: true,
    payload: (payload ??= result.payload),
  }));
  await fails(() => caller.call(agent.id, "unknown"), "INTENT_NOT_FOUND");
  await fails(() => call.result(), "SEALING_FAILED", "does not open");
});

test("a file that is cut short, also at the end of a chunk, or extended is refused", async (t) => {
  const { proxy, call } = await deceived(t);
  const [file] = (await call.result()).files ?? [];
  for (const size of [0, 65_552, 140_047, 140_049]) {
    proxy.editReply = { line: /^GET \/files/, edit: (_, bytes) => Buffer.concat([bytes], size) };
    await fails(() => file.read(), "UNVERIFIED");
  }
});

/** A delivery that the liar has sealed and signed itself, in the name of `from`. */
async function forged(
  from: string,
  record: AgentRecord | null,
  nonce: string,
  replyKey = publicKey,
) {
  const header = { from, to: String(record?.beamId), intent: "work", nonce };
  const content = JSON.stringify({ replyKey, payload: {} });
  const payload = await sealEnvelope(
    String(record?.encryptionKey?.publicKey),
    header,
    ["intent"],
    content,
  );
  const draft = { ...header, payload, timestamp: new Date().toISOString() };
  const frame = JSON.parse(await signIntent(draft, await signAs(liar)));
  return { type: "intent", frame, senderPublicKey: liar.publicKeyBase64 };
}

test("an intent in a pinned sender's name, under another key, does not reach the handler", async (t) => {
  const [proxy, senders] = [await Proxy.start(t, directory.url), [] as string[]];
  const work = ({ sender }: { sender: string }) => void senders.push(sender);
  const victim = await directory.agent({ work }, { sealed: true, url: proxy.url });
  await agent.call(victim.id, "work");
  const delivery = await forged(agent.id, await agent.lookup(victim.id), "forged");
  editRecord(proxy, () => ({}));
  proxy.inject(JSON.stringify(delivery));
  await eventually("it refuses", () => proxy.sent.some((it) => it.includes("KEY_CHANGED")));
  assert.deepEqual(senders, [agent.id]);
});

test("a task whose reply key is useless still ends", async (t) => {
  const proxy = await Proxy.start(t, directory.url);
  const victim = await directory.agent({ work: () => "secret" }, { sealed: true, url: proxy.url });
  const zeros = Buffer.alloc(32).toString("base64");
  proxy.inject(
    JSON.stringify(await forged(newId(), await agent.lookup(victim.id), "useless", zeros)),
  );
  await eventually("it fails", () => proxy.sent.some((it) => it.includes("SEALING_FAILED")));
});

test("a second intent with the nonce of a polled one does not get its answer", async (t) => {
  const [proxy, logger] = [await Proxy.start(t, directory.url), new Log()];
  const victim = await directory.agent({}, { sealed: true, url: proxy.url, logger });
  const call = await agent.send(victim.id, "work");
  await victim.inbox.poll();
  const intents = [await forged(newId(), await agent.lookup(victim.id), call.nonce)];
  proxy.editReply = { line: /\/inbox/, edit: () => JSON.stringify({ intents }) };
  assert.deepEqual(await victim.inbox.poll(), []);
  assert.match(logger.text, /another has had its nonce/);
  await victim.inbox.answer(call.nonce, "secret");
  assert.deepEqual(await call.result(), { message: "secret" });
});
