// Progress, cancelling and files.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { textOf, type BeamError, type Call } from "beam-agent";
import { Directory, Log } from "./support/directory.js";
import { newFolder } from "./support/program.js";
import { Proxy, serve } from "./support/proxy.js";
import { aborted, collect, eventually, fails, gate } from "./support/wait.js";

const directory = await Directory.start({
  BEAM_MAX_FILE_BYTES: "20MiB",
  BEAM_MAX_SENDER_BYTES: "3MiB",
});
const caller = await directory.agent();

const streamed = async (call: Call) => (await collect(call)).map(({ text }) => text ?? "").join("");

for (const live of [false, true]) {
  const way = live ? "live" : "as mail";

  test(`a task sent ${way} streams while its handler runs`, async () => {
    const seen = gate();
    const agent = await directory.agent({
      async write({ note, write, report }) {
        await note("reading sources");
        await seen.opened;
        await write("One, ");
        await report({ page: 2n ** 63n + 1n });
        await write("two.");
        return { sources: 3 };
      },
    });
    const call = await caller.send(agent.id, "write", {}, { live });
    const events = [];
    for await (const { note, text, data, restarted } of call) {
      if (note) assert.equal((await call.status()).note, note);
      assert.equal(restarted, false);
      events.push(note ?? text ?? data);
      seen.open();
    }
    assert.deepEqual(events, ["reading sources", "One, ", { page: 2n ** 63n + 1n }, "two."]);
    assert.deepEqual(await call.result(), { sources: 3, message: "One, two." });
    assert.equal(await streamed(caller.follow(call.nonce)), "One, two.");
    assert.equal(await call.cancel(), false);
  });

  test(`cancelling a task sent ${way} stops its handler, which sends no result`, async () => {
    const [logger, stopped] = [new Log(), gate<BeamError>()];
    const agent = await directory.agent(
      {
        async ramble(task) {
          try {
            for (;;) await task.write("and ").then(() => sleep(20));
          } catch (error) {
            void task.write("a write that nobody awaits");
            stopped.open(error as BeamError);
            throw error;
          }
        },
      },
      { logger },
    );
    const call = await caller.send(agent.id, "ramble", {}, { live });
    for await (const event of call) if (event.seq === 1) assert.equal(await call.cancel(), true);
    await fails(() => call.result(), "CANCELED");
    assert.equal((await stopped.opened).code, "CANCELED");
    await agent.close();
    assert.equal(logger.text, "");
  });
}

test("small writes are gathered, and no character is torn apart", async () => {
  const whole = "é😀\u0000\n".repeat(2_000);
  const agent = await directory.agent({
    async write(task) {
      for (const unit of whole.split("")) await task.write(unit);
    },
  });
  const call = await caller.send(agent.id, "write");
  const events = await collect(call);
  assert.equal(events.map(({ text }) => text).join(""), whole);
  assert.ok(events.length <= 2, `${events.length} reports`);
  assert.deepEqual(await call.result(), { message: whole });
});

test("text that would not fit a result is streamed whole, and returned as a file", async () => {
  const whole = `x${"😀\u0001".repeat(150_000)}`;
  const agent = await directory.agent({ write: (task) => task.write(whole) });
  const call = await caller.send(agent.id, "write");
  assert.ok((await streamed(call)) === whole);
  const { message, files = [] } = await call.result();
  assert.deepEqual([message, files.map(({ name }) => name)], [undefined, ["message.txt"]]);
  assert.ok((await textOf({ files })) === whole);
});

test("what was written before a failure is still streamed", async () => {
  const agent = await directory.agent({
    write(task) {
      void task.write("So far ");
      void task.write("so good");
      void task.write(42 as never);
    },
  });
  const call = await caller.send(agent.id, "write");
  assert.equal(await streamed(call), "So far so good");
  await fails(() => call.result(), "INTENT_HANDLER_ERROR", "task.write takes a string, not number");
});

test("a follower that stops leaves the task running", async () => {
  const [stop, release] = [new AbortController(), gate()];
  const agent = await directory.agent({
    write: (task) => task.write("half").then(() => release.opened),
  });
  const call = await caller.send(agent.id, "write");
  const following = async () => {
    for await (const event of call.progress({ signal: stop.signal })) stop.abort(event.text);
  };
  await assert.rejects(following, (reason) => reason === "half");
  await assert.rejects(call.result({ signal: AbortSignal.timeout(50) }), { name: "TimeoutError" });
  release.open();
  assert.deepEqual(await call.result(), { message: "half" });
});

test("an agent that is closing finishes its tasks, and leaves new mail for its next start", async (t) => {
  const [proxy, release, started] = [await Proxy.start(t, directory.url), gate(), [] as string[]];
  const agent = await directory.agent(
    { "*": ({ intent }) => (started.push(intent), release.opened) },
    { url: proxy.url, shutdownGrace: 600 },
  );
  const early = await caller.send(agent.id, "early");
  await eventually("it starts", () => started.length > 0);
  const closing = agent.close();
  await eventually("it drains", () => proxy.received.includes('{"type":"draining"}'));
  const late = await caller.send(agent.id, "late");
  await fails(() => caller.call(agent.id, "live", {}, { live: true }), "OFFLINE");
  release.open();
  await Promise.all([closing, early.result()]);
  assert.deepEqual([started, (await late.status()).status], [["early"], "queued"]);
});

test("past the limit on progress, the handler goes on and the result has all the text", async () => {
  const [whole, logger] = ["x".repeat(4 * 2 ** 20), new Log()];
  const agent = await directory.agent({ write: (task) => task.write(whole) }, { logger });
  const call = await caller.send(agent.id, "write");
  assert.ok((await textOf(await call.result())) === whole);
  assert.match(logger.text, /^task \S+ reports no more progress: .*\n$/);
});

test("a handler that outlasts the closing grace is aborted", async () => {
  const [started, stopped] = [gate(), gate<string>()];
  const hang = async ({ signal }: { signal: AbortSignal }) => {
    started.open();
    stopped.open((await aborted(signal)).code);
  };
  const agent = await directory.agent({ hang }, { shutdownGrace: 0.1 });
  const call = await caller.send(agent.id, "hang");
  await started.opened;
  await agent.close();
  assert.equal(await stopped.opened, "CLOSED");
  assert.equal((await call.status()).status, "delivered");
});

test("a 3 MB file goes each way", async () => {
  const [bytes, path] = [randomBytes(3_000_000), join(newFolder(), "Grüße & more.pdf")];
  writeFileSync(path, bytes);
  const agent = await directory.agent({
    async reverse({ files }) {
      const reversed = new File([(await files[0].read()).reverse()], "reversed.bin");
      const got = files.map(({ name, mediaType, size }) => [name, mediaType, size]);
      return { got, files: [reversed, files[1]] };
    },
  });
  const files = [path, new TextEncoder().encode("plain bytes"), new Blob([], { type: "a/b" })];
  const result = await caller.call(agent.id, "reverse", {}, { files });
  assert.deepEqual(result.got, [
    ["Grüße & more.pdf", "application/pdf", 3_000_000],
    ["file", "application/octet-stream", 11],
    ["file", "a/b", 0],
  ]);
  const [reversed, passedOn] = result.files ?? [];
  assert.ok(bytes.reverse().equals(await reversed.read()));
  assert.equal(await passedOn.text(), "plain bytes");
  assert.doesNotMatch(inspect(result, { depth: null }), /token=/);
});

test("a file is fetched only at the directory, and only as its sender described it", async (t) => {
  let visits = 0;
  const elsewhere = await serve(t, (_, response) => response.end(`visit ${++visits}`));
  const agent = await directory.agent({ read: ({ files }) => files[0].text() });
  const file = await caller.upload(new Blob(["genuine"]), { name: "a.txt" });
  const record = file.toJSON();
  const read = (change: object) =>
    caller.call(agent.id, "read", { files: [{ ...record, ...change }] });

  const moved = { url: record.url.replace(directory.url, `${elsewhere.url}/prefix`) };
  assert.deepEqual(await read(moved), { message: "genuine" });
  for (const url of [`${elsewhere.url}/a.txt`, `${directory.url}/files/../stats`]) {
    await fails(() => read({ url }), "INTENT_HANDLER_ERROR", "is not at the directory");
  }
  for (const change of [{ sha256: "0".repeat(64) }, { size: 3 }, { size: 2 ** 40 }]) {
    await fails(() => read(change), "INTENT_HANDLER_ERROR", "size and hash");
  }
  assert.equal(visits, 0);
  await file.delete();
  await fails(() => file.read(), "NOT_FOUND");
});

test("a path in a payload that a handler returns is not uploaded", async () => {
  const path = join(newFolder(), "private.txt");
  writeFileSync(path, "private");
  const agent = await directory.agent({
    repeat: ({ payload, files }) => ({ ...payload, n: files.length }),
  });
  assert.deepEqual(await caller.call(agent.id, "repeat", { files: [path] }), {
    files: [path],
    n: 0,
  });
});

test("a file that cannot be sent says why", async () => {
  const [folder, missing] = [newFolder(), join(newFolder(), "missing.pdf")];
  await fails(() => caller.upload(missing), "INVALID_FILE", missing, "no such file");
  await fails(() => caller.upload(folder), "INVALID_FILE", "not a regular file");
  await fails(() => caller.upload(new Uint8Array(21 * 2 ** 20)), "TOO_LARGE");
});
