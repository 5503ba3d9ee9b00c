// Sealed calls at an honest directory.

import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { platform } from "#platform";
import { Failure, generateIdentity, textOf, type Call, type Handler } from "beam-agent";
import { atHome, Directory, Log, newId, OPERATOR_TOKEN } from "./support/directory.js";
import { newFolder } from "./support/program.js";
import { Proxy, webhook } from "./support/proxy.js";
import { collect, eventually, fails, gate } from "./support/wait.js";

const directory = await Directory.start({
  BEAM_RATE_LIMITS: "off",
  BEAM_WEBHOOK_ALLOW: "127.0.0.1",
});
const caller = await directory.agent();
const repeat: Handler = ({ payload, sealed }) => ({ ...payload, sealed });
const SEALED = { sealed: true };

test("nothing of a sealed task passes the directory in plain", async (t) => {
  const proxy = await Proxy.start(t, directory.url);
  const agent = await directory.agent(
    {
      async work({ payload, files: [file], ...task }) {
        await task.note("secret note");
        await task.report({ secret: 10n ** 20n + 1n });
        await task.write(`${payload.secret} ${file.name} ${file.mediaType} ${await file.text()}`);
        return {
          files: [new Blob(["secret answer"]), await agent.upload(new Blob(["secret too"]))],
        };
      },
      refuse() {
        throw new Failure("NO_ACCESS", "secret reason");
      },
    },
    { ...SEALED, url: proxy.url },
  );
  const sender = await directory.agent({}, { url: proxy.url });
  const files = [new File(["secret file"], "secret.txt")];
  const call = await sender.send(agent.id, "work", { secret: "Grüße" }, { files });

  const message = "Grüße secret.txt text/plain secret file";
  assert.deepEqual(
    (await collect(call)).map(({ note, data, text }) => note ?? data ?? text),
    ["secret note", { secret: 10n ** 20n + 1n }, message],
  );
  const result = await call.result();
  assert.equal(result.message, message);
  const texts = await Promise.all((result.files ?? []).map((file) => file.text()));
  assert.deepEqual(texts, ["secret answer", "secret too"]);
  assert.ok(
    (await fails(() => sender.call(agent.id, "refuse"), "NO_ACCESS", "secret reason")) instanceof
      Failure,
  );
  assert.doesNotMatch(
    JSON.stringify([proxy.requests, proxy.sent, proxy.received]),
    /secret|Grüße|text\/plain/,
  );
});

test("live intents, threads and delegated intents are sealed too", async () => {
  const agent = await directory.agent({ "*": repeat }, SEALED);
  assert.deepEqual(await caller.call(agent.id, "übe 😀", { n: 1 }, { live: true }), {
    n: 1,
    sealed: true,
  });
  const turn = await caller.thread(agent.id, "one").say("Hello", SEALED);
  assert.deepEqual(turn, { message: "Hello", threadId: "one", sealed: true });
  const boss = await directory.agent();
  await boss.delegations.add(caller.id);
  assert.deepEqual(await caller.call(agent.id, "sign", {}, { onBehalfOf: boss.id }), SEALED);
});

test("size limits count the sealed size, and long text goes as a sealed file", async () => {
  const long = "\u0001".repeat(70_000) + "😀".repeat(20_000);
  const agent = await directory.agent(
    {
      repeat,
      write: (task) => task.write(long),
      report: (task) => task.report({ text: "x".repeat(200_000) }),
      file: async ({ files: [file] }) => ({ files: [await file.read(), new Uint8Array()] }),
    },
    SEALED,
  );
  const call = await caller.send(agent.id, "write");
  assert.equal((await collect(call)).map(({ text }) => text).join(""), long);
  const result = await call.result();
  assert.deepEqual([await textOf(result), result.files?.[0].sealed], [long, true]);

  const repeating = (size: number) => caller.call(agent.id, "repeat", { text: "x".repeat(size) });
  assert.equal((await repeating(190_000)).text, "x".repeat(190_000));
  await fails(() => repeating(200_000), "TOO_LARGE", "192 KiB");
  await fails(() => caller.call(agent.id, "report"), "INTENT_HANDLER_ERROR", "192 KiB");

  const bytes = new Uint8Array(randomBytes(3 * 65_536));
  const { files = [] } = await caller.call(agent.id, "file", {}, { files: [bytes] });
  assert.deepEqual([await files[0].read(), await files[1].read()], [bytes, new Uint8Array()]);
});

test("neither end falls back to plain", async () => {
  let runs = 0;
  const count = () => ({ run: ++runs });
  const [sealed, plain] = [
    await directory.agent({ count }, SEALED),
    await directory.agent({ count }),
  ];
  await fails(() => caller.call(plain.id, "count", {}, SEALED), "SEALING_REQUIRED", plain.id);
  await fails(() => caller.call(sealed.id, "count", {}, { sealed: false }), "SEALING_REQUIRED");
  const junk = { $sealed: { key: "", data: "" } };
  for (const { id } of [sealed, plain]) {
    await fails(() => caller.call(id, "count", junk, { sealed: false }), "SEALING_FAILED");
  }
  await fails(
    () => caller.call(plain.id, "count", {}, { sealed: "no" as never }),
    "INVALID_OPTION",
  );
  assert.deepEqual(await caller.call(sealed.id, "count"), { run: 1 });
  // Its key is pinned by now.
  assert.deepEqual(await caller.call(sealed.id, "count", {}, { sealed: false }), { run: 2 });
});

test("a sealed file's key is not passed on in plain", async () => {
  const file = await caller.upload(new Blob(["secret"]), SEALED);
  const plain = await directory.agent({ give: () => ({ nested: [{ file }] }) });
  await fails(() => caller.call(plain.id, "give", {}, { files: [file] }), "SEALING_REQUIRED");
  await fails(() => caller.call(plain.id, "give"), "INTENT_HANDLER_ERROR", "sealed: false");
  const sealed = await directory.agent({ read: ({ files }) => files[0].text() }, SEALED);
  assert.equal((await caller.call(sealed.id, "read", {}, { files: [file] })).message, "secret");
});

test("calls to an agent without a key share one lookup, and write no file", async (t) => {
  const [proxy, home] = [await Proxy.start(t, directory.url), atHome()];
  const plain = await directory.agent({ repeat });
  const sender = await directory.agent({}, { ...home, url: proxy.url });
  await Promise.all([1, 2, 3].map(() => sender.send(plain.id, "repeat")));
  await sender.send(plain.id, "repeat");
  assert.equal(proxy.requests.filter(({ line }) => line.startsWith("GET /agents/")).length, 1);
  assert.ok(!proxy.requests.some(({ line }) => line.endsWith("/sessions")));
  assert.deepEqual(readdirSync(join(home.identity, "..")), ["agent.json"]);
});

test("the directory logs its refusal of a call to an unknown agent, unless that must be sealed", async () => {
  const [sender, nobody] = [await directory.agent(), newId()];
  await fails(() => sender.call(nobody, "insisted", {}, SEALED), "NOT_FOUND", nobody);
  for (const live of [false, true]) {
    await fails(() => sender.call(nobody, "work", {}, { live }), "NOT_FOUND", nobody);
  }
  const refusals = () => collect(sender.inbox.history({ refused: true }));
  await eventually("both are logged", async () => (await refusals()).length > 1);
  assert.deepEqual(
    (await refusals()).map(({ intent }) => intent),
    ["work", "work"],
  );
});

test("a live call outlives a lookup whose connection is lost", async (t) => {
  const proxy = await Proxy.start(t, directory.url);
  const plain = await directory.agent({ repeat });
  const sender = await directory.agent({}, { url: proxy.url });
  proxy.editReply = { line: /^GET \/agents\//, edit: () => (proxy.editReply = undefined) };
  assert.deepEqual(await sender.call(plain.id, "repeat", {}, { live: true }), { sealed: false });
});

test("after SEALING_REQUIRED, the next call is sealed", async () => {
  const home = atHome();
  const plain = await directory.agent({ repeat }, home);
  await caller.call(home.id, "repeat");
  await plain.close();
  const early = await caller.send(home.id, "repeat");
  await directory.agent({ repeat }, { ...home, ...SEALED });
  await fails(() => early.result(), "SEALING_REQUIRED");
  assert.deepEqual(await caller.call(home.id, "repeat"), SEALED);
});

test("a caller follows a sealed call after its restart, and one without the key says so", async () => {
  const [home, release] = [atHome(), gate()];
  const work: Handler = (task) => release.opened.then(() => task.write("done"));
  const agent = await directory.agent({ work }, SEALED);
  const first = await directory.agent({}, home);
  const { nonce } = await first.send(agent.id, "work");
  await first.close();
  release.open();

  const call = (await directory.agent({}, home)).follow(nonce);
  assert.deepEqual(
    (await collect(call)).map(({ text }) => text),
    ["done"],
  );
  assert.deepEqual(await call.result(), { message: "done" });

  const keyless = (await directory.agent({}, { ...home, sealingDir: newFolder() })).follow(nonce);
  await fails(() => collect(keyless), "SEALING_FAILED", "`sealingDir`");
  await fails(() => keyless.result(), "SEALING_FAILED", "`sealingDir`");
});

test("the folder is private, and the keys of old calls leave it", async () => {
  const [home, agent] = [atHome(), await directory.agent({ repeat }, SEALED)];
  const calls = `${home.identity}.sealing/calls`;
  await (await directory.agent({}, home)).call(agent.id, "repeat");
  const [old] = readdirSync(calls);
  const modes = [join(calls, ".."), calls, join(calls, old)].map((it) => statSync(it).mode & 0o777);
  assert.deepEqual(modes, [0o700, 0o700, 0o600]);

  utimesSync(join(calls, old), 0, new Date(Date.now() - 31 * 86_400_000));
  await (await directory.agent({}, home)).call(agent.id, "repeat");
  await eventually("the old key goes", () => !readdirSync(calls).includes(old));
  assert.equal(readdirSync(calls).length, 1);
});

test("a damaged pin stops calls, until the keys are accepted", async () => {
  const [home, agent] = [atHome(), await directory.agent({ repeat }, SEALED)];
  const sender = await directory.agent({}, home);
  await sender.call(agent.id, "repeat");
  const peers = `${home.identity}.sealing/peers`;
  const pin = join(peers, readdirSync(peers)[0]);
  writeFileSync(pin, `\uFEFF${readFileSync(pin, "utf8").replace("\n", "\r\n")}`);
  await sender.call(agent.id, "repeat");
  writeFileSync(pin, "{");
  await fails(() => sender.call(agent.id, "repeat"), "INVALID_IDENTITY", pin);
  await sender.acceptKeys(agent.id);
  assert.deepEqual(await sender.call(agent.id, "repeat"), SEALED);
});

test("a pool that starts at once has one key, and each member opens what a new one seals", async () => {
  const options = { ...atHome(), ...SEALED, shared: true };
  const pool = await Promise.all([1, 2, 3].map(() => directory.agent({ repeat }, options)));
  const stored = () =>
    JSON.parse(readFileSync(`${options.identity}.sealing/keys.json`, "utf8")).keys;
  assert.equal(stored().length, 1);
  await caller.call(options.id, "repeat");

  const key = await pool[0].keys.rotateEncryptionKey();
  await pool[0].close();
  assert.deepEqual([stored().length, (await caller.lookup(options.id))?.encryptionKey], [2, key]);
  assert.deepEqual(await (await directory.agent()).call(options.id, "repeat"), SEALED);
});

test("a replaced key opens the mail that waited, until it is destroyed", async () => {
  for (const keepKeysDays of [30, 0]) {
    const agent = await directory.agent({}, { ...atHome(), ...SEALED, keepKeysDays });
    const call = await caller.send(agent.id, "repeat");
    await agent.keys.rotateEncryptionKey();
    agent.on("repeat", repeat);
    if (keepKeysDays > 0) assert.deepEqual(await call.result(), SEALED);
    else await fails(() => call.result(), "SEALING_FAILED", "does not have");
  }
});

test("without a folder a sealed agent says what it loses, and a pool does not start", async () => {
  const logger = new Log();
  await directory.agent({}, { ...SEALED, logger });
  assert.match(logger.text, /After a restart .* BEAM_SEALING_DIR/);
  await fails(() => directory.agent({}, { ...SEALED, shared: true }), "INVALID_OPTION", "pool");
});

test("a process whose key is older than the published one does not start", async () => {
  const home = { ...atHome(), ...SEALED };
  await directory.agent({}, home);
  await directory.agent({}, { ...home, sealingDir: newFolder() });
  await fails(() => directory.agent({}, home), "SEALING_FAILED", "one `sealingDir`");
});

test("both ends follow rotations that were signed", async () => {
  const [theirs, ours] = [{ ...atHome(), ...SEALED }, atHome()];
  const agent = await directory.agent({}, theirs);
  const sender = await directory.agent({}, ours);
  const early = await sender.send(agent.id, "repeat");
  const [intent] = await agent.inbox.poll();
  for (const rotating of [agent, sender, sender]) await rotating.keys.rotate();
  await agent.inbox.answer(intent.nonce, "early");
  assert.deepEqual(await early.result(), { message: "early" });

  // A process without the folder leaves the encryption key signed by the former identity key.
  await agent.close();
  await (
    await directory.agent({}, { ...theirs, sealed: false, sealingDir: newFolder() })
  ).keys.rotate();
  const senders = [await directory.agent({}, ours), await directory.agent()];
  const calls = await Promise.all(senders.map((it) => it.send(agent.id, "repeat")));
  await directory.agent({ repeat }, theirs);
  for (const call of calls) assert.deepEqual(await call.result(), SEALED);
});

test("mail that a formerly pinned key has signed is still opened", async () => {
  const ours = { ...atHome(), ...SEALED };
  const [agent, sender] = [
    await directory.agent({}, ours),
    await directory.agent({}, { ...atHome(), ...SEALED }),
  ];
  await agent.send(sender.id, "pin");
  await sender.send(agent.id, "early");
  await sender.keys.rotate();
  await (await directory.agent({}, ours)).send(sender.id, "pin anew");
  assert.deepEqual(
    (await agent.inbox.poll()).map(({ intent }) => intent),
    ["early"],
  );
});

test("a key that the operator has replaced stops both ends, until they accept it", async () => {
  const [id, ours] = [newId(), { ...atHome(), ...SEALED }];
  const first = await directory.agent({ repeat }, { id, ...SEALED });
  const earlier = await directory.agent({}, ours);
  await earlier.call(id, "repeat");
  await first.close();
  const identity = await generateIdentity(id);
  const key = { publicKey: identity.publicKeyBase64 };
  await directory.request(OPERATOR_TOKEN, "PUT", `/admin/agents/${id}/key`, key);

  const second = await directory.agent({ repeat }, { id, identity, ...SEALED });
  const agent = await directory.agent({ repeat }, ours);
  await fails(() => agent.call(id, "repeat"), "KEY_CHANGED", `acceptKeys("${id}")`, "seal accept");
  await fails(() => second.call(agent.id, "repeat"), "KEY_CHANGED");
  assert.equal((await agent.acceptKeys(id)).identityKey, identity.publicKeyBase64);
  assert.deepEqual(
    [await agent.call(id, "repeat"), await second.call(agent.id, "repeat")],
    [SEALED, SEALED],
  );
});

test("an agent stops being sealed by removing its key, which its callers must accept", async () => {
  const [theirs, ours] = [atHome(), atHome()];
  const sealed = await directory.agent({ repeat }, { ...theirs, ...SEALED });
  await (await directory.agent({}, ours)).call(sealed.id, "repeat");
  await sealed.close();
  await (await directory.agent({ repeat }, theirs)).keys.removeEncryptionKey();
  const sender = await directory.agent({}, ours);
  await fails(() => sender.call(sealed.id, "repeat"), "KEY_CHANGED", "gone");
  await sender.acceptKeys(sealed.id);
  assert.deepEqual(await sender.call(sealed.id, "repeat"), { sealed: false });
});

test("a poll opens sealed mail and refuses plain, and another process can answer", async () => {
  const home = { ...atHome(), ...SEALED };
  const agent = await directory.agent({}, home);
  const plain = await caller.send(agent.id, "plain", {}, { sealed: false });
  const calls = [await caller.send(agent.id, "one", { n: 1 }), await caller.send(agent.id, "two")];
  const [one, two, ...rest] = await agent.inbox.poll();
  assert.deepEqual([one.payload, one.sealed, rest], [{ n: 1 }, true, []]);
  await fails(() => plain.result(), "SEALING_REQUIRED");

  const other = await directory.agent({}, home);
  await other.inbox.answer(one.nonce, { files: [new Blob(["answer"])] });
  await other.inbox.fail(two.nonce, new Failure("NO", "never"));
  const [file] = (await calls[0].result()).files ?? [];
  assert.deepEqual([file.sealed, await file.text()], [true, "answer"]);
  await fails(() => calls[1].result(), "NO", "never");
  await fails(() => other.inbox.answer("unread", "plain"), "SEALING_FAILED", "unread");
});

test("an agent that is not sealed fails a sealed intent, however it comes", async (t) => {
  const [home, { url, posted }] = [atHome(), await webhook(t)];
  await directory.agent({}, { ...home, ...SEALED });
  const agent = await directory.agent({}, home);
  const isRefused = (call: Call) =>
    fails(() => call.result(), "SEALING_FAILED", "without `sealed`");

  const polled = await caller.send(home.id, "repeat");
  assert.deepEqual(await agent.inbox.poll(), []);
  await isRefused(polled);

  const { secret } = await agent.webhook.set(url);
  const hooked = await caller.send(home.id, "repeat");
  await fails(async () => agent.webhook.read(await posted, secret), "SEALING_FAILED");
  await isRefused(hooked);

  await directory.agent({ repeat }, home);
  await isRefused(await caller.send(home.id, "repeat"));
});

test("an answer is sealed by a process that is not, if another has taken its intent", async () => {
  const home = atHome();
  const agent = await directory.agent({}, { ...home, ...SEALED });
  const call = await caller.send(home.id, "work");
  await agent.inbox.poll();
  const other = await directory.agent({}, home);
  await other.inbox.answer(call.nonce, "secret");
  assert.deepEqual(await call.result(), { message: "secret" });

  // As the Rust client notes a plain intent.
  const plain = await (await directory.agent()).send(home.id, "work", {}, { sealed: false });
  const name = createHash("sha256").update(plain.nonce).digest("hex");
  const entry = { replyKey: null, from: newId(), to: home.id, intent: "work" };
  writeFileSync(`${home.identity}.sealing/replies/${name}.json`, JSON.stringify(entry));
  await other.inbox.answer(plain.nonce, "plain");
  assert.deepEqual(await plain.result(), { message: "plain" });
});

test("after a leak the encryption key is replaced, also by a process that is not sealed", async () => {
  const home = atHome();
  await (await directory.agent({}, { ...home, ...SEALED })).close();
  const published = async () => (await caller.lookup(home.id))?.encryptionKey?.publicKey;
  const leaked = await published();
  await (await directory.agent({}, home)).keys.rotate({ revokeOthers: true });
  assert.notEqual(await published(), leaked);
  await directory.agent({ repeat }, { ...home, ...SEALED });
  assert.deepEqual(await caller.call(home.id, "repeat"), SEALED);
});

test("a flood of senders displaces no pin, and keeps no call from being sealed", async (t) => {
  const [home, logger] = [atHome(), new Log()];
  const agent = await directory.agent({ repeat }, { ...home, ...SEALED, logger });
  const peers = () => readdirSync(`${home.identity}.sealing/peers`);
  const { capacity } = platform.store;
  Object.assign(platform.store, { capacity: 1 });
  t.after(() => Object.assign(platform.store, { capacity }));
  for (const sender of [caller, await directory.agent()]) {
    assert.deepEqual(await sender.call(agent.id, "repeat"), SEALED);
  }
  assert.deepEqual([peers().length, /is not pinned/.test(logger.text)], [1, true]);
  const recipient = await directory.agent({ repeat }, SEALED);
  assert.deepEqual(await agent.call(recipient.id, "repeat"), SEALED);
});

test("a webhook's request is opened, also by an agent that has not started", async (t) => {
  const [home, { url, posted }] = [{ ...atHome(), ...SEALED }, await webhook(t)];
  const agent = await directory.agent({}, home);
  const { secret } = await agent.webhook.set(url);
  const call = await caller.send(agent.id, "greet", { name: "Ann" });

  const intent = await (await directory.prepare(home)).webhook.read(await posted, secret);
  await agent.inbox.answer(intent.nonce, `Hello, ${intent.payload.name}`);
  assert.deepEqual(await call.result(), { message: "Hello, Ann" });
});
