// Processes that are killed or told to stop. The tests run side by side, since they mostly wait.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { generateIdentity, type Call } from "beam-agent";
import { Directory, newId } from "./support/directory.js";
import { newFolder, Program } from "./support/program.js";
import { Proxy } from "./support/proxy.js";
import { collect, eventually, fails, gate } from "./support/wait.js";

const [directory, doomed] = await Promise.all([Directory.start(), Directory.start()]);
const caller = await directory.agent();

async function startWorker(id: string, name: string, cwd?: string) {
  const worker = Program.node("worker.mjs", [id, name], { cwd, env: { BEAM_URL: directory.url } });
  await worker.prints(/ready/);
  return worker;
}

async function firstEvent(call: Call) {
  for await (const event of call) return event;
}

/** Two processes of one agent, the first of which has begun a task. */
async function poolAtWork() {
  const [id, home] = [newId(), newFolder()];
  const first = await startWorker(id, "first", home);
  const call = await caller.send(id, "work");
  await firstEvent(call);
  const second = await startWorker(id, "second", home);
  return { id, home, call, first, second };
}

describe("faults", { concurrency: true }, () => {
  test("with the directory killed in mid-stream, the handler runs once and all text arrives", async () => {
    const pieces = Array.from({ length: 60 }, (_, index) => `${index} `);
    const [killed, back] = [gate(), gate()];
    let runs = 0;
    const writer = await doomed.agent({
      async count(task) {
        runs++;
        for (const [index, piece] of pieces.entries()) {
          if (index === 20) await killed.opened;
          if (index === 40) await back.opened;
          await task.write(piece);
          await sleep(15);
        }
      },
      greet: () => "hello",
    });
    const reader = await doomed.agent();
    const call = await reader.send(writer.id, "count");
    const events = collect(call);
    const result = reader.follow(call.nonce).result();

    await firstEvent(call);
    await doomed.kill();
    killed.open();
    await fails(() => reader.call(writer.id, "greet", {}, { live: true }), "UNREACHABLE");
    await fails(() => reader.call(writer.id, "greet", {}, { timeout: 0.3 }), "UNREACHABLE");
    const sentMeanwhile = reader.call(writer.id, "greet");
    await doomed.serve();
    assert.deepEqual(await sentMeanwhile, { message: "hello" });
    back.open();

    assert.equal((await events).map(({ text }) => text).join(""), pieces.join(""));
    assert.deepEqual(await result, { message: pieces.join("") });
    assert.equal(runs, 1);
  });

  test("when a worker is killed, another of its pool takes over and the caller is told", async () => {
    const { id, home, call, first, second } = await poolAtWork();
    second.signal("SIGUSR2");
    await first.kill();

    let text = "";
    const starts = [];
    for await (const event of call) {
      if (event.restarted) starts.push(text);
      text = (event.restarted ? "" : text) + event.text;
    }
    assert.deepEqual([starts, text], [["first begins. "], "second begins. second ends."]);
    assert.deepEqual(await call.result(), { message: text });

    const afterKill = await directory.agent({}, { id, identity: `${home}/${id}.identity.json` });
    assert.deepEqual(await afterKill.keys.apiKeys(), []);
  });

  test("a silent handler keeps its task from the rest of the pool", async (t) => {
    const [id, proxy] = [newId(), await Proxy.start(t, directory.url)];
    const identity = await generateIdentity(id);
    const options = { id, identity, url: proxy.url, shared: true, lease: 5 };
    const renewals = () => proxy.received.filter((message) => message.includes('"progressed"'));
    let runs = 0;
    async function think() {
      const run = ++runs;
      await eventually("the first lease is long over", () => renewals().length >= 5);
      return { run };
    }
    await Promise.all([directory.agent({ think }, options), directory.agent({ think }, options)]);
    const call = await caller.send(id, "think");
    assert.deepEqual(await collect(call), []);
    assert.deepEqual([await call.result(), runs], [{ run: 1 }, 1]);
  });

  test("a worker that wakes up after its lease has gone sends nothing more", async () => {
    const { call, first, second } = await poolAtWork();
    first.signal("SIGSTOP");
    for await (const event of call) if (event.restarted) break;

    first.signal("SIGCONT");
    first.signal("SIGUSR2");
    await first.prints(/released/);
    first.signal("SIGTERM");
    assert.equal(await first.exited, 0);
    second.signal("SIGUSR2");
    assert.deepEqual(await call.result(), { message: "second begins. second ends." });
  });

  test("SIGTERM lets a running handler finish, and then ends the process", async () => {
    const id = newId();
    const worker = await startWorker(id, "it");
    const call = await caller.send(id, "work");
    await firstEvent(call);
    worker.signal("SIGTERM");
    await sleep(300);
    worker.signal("SIGUSR2");

    assert.deepEqual(await call.result(), { message: "it begins. it ends." });
    assert.deepEqual([await worker.exited, worker.stderr], [0, ""]);
  });

  test("a pool loses and delays nothing when a member gets SIGTERM", async (t) => {
    const [id, cwd, proxy] = [newId(), newFolder(), await Proxy.start(t, directory.url)];
    const first = Program.node("worker.mjs", [id, "first", "1"], {
      cwd,
      env: { BEAM_URL: proxy.url },
    });
    await first.prints(/ready/);
    const sendBothWays = () =>
      Promise.all([false, true, false, true].map((live) => caller.send(id, "work", {}, { live })));
    const messagesOf = async (calls: Call[]) =>
      new Set(await Promise.all(calls.map(async (call) => (await call.result()).message)));
    const handed = () => proxy.received.filter((it) => it.includes('"senderPublicKey"')).length;

    // One of these runs, and the others wait for their turn.
    const earlier = await sendBothWays();
    await eventually("all are handed over", () => handed() === earlier.length);
    const second = await startWorker(id, "second", cwd);
    second.signal("SIGUSR2");
    first.signal("SIGTERM");
    await eventually("it drains", () => proxy.received.includes('{"type":"draining"}'));
    assert.deepEqual(
      await messagesOf(await sendBothWays()),
      new Set(["second begins. second ends."]),
    );
    assert.equal(handed(), earlier.length);

    first.signal("SIGUSR2");
    assert.deepEqual(await messagesOf(earlier), new Set(["first begins. first ends."]));
    assert.deepEqual([await first.exited, first.stderr], [0, ""]);
  });

  test("an agent that is replaced says so, and does not push its successor out", async () => {
    const id = newId();
    const identity = await generateIdentity(id);
    const old = await directory.agent({ which: () => "old" }, { id, identity });
    const ended = fails(() => old.closed, "REPLACED", "shared: true");
    await directory.agent({ which: () => "new" }, { id, identity });
    await ended;
    assert.deepEqual(await caller.call(id, "which"), { message: "new" });
  });

  test("an agent that is suspended ends with the reason", async () => {
    const agent = await directory.agent({ greet: () => "hello" });
    const ended = fails(() => agent.closed, "FORBIDDEN", "suspended");
    await directory.asOperator(`/agents/${agent.id}/suspend`, {});
    await ended;
    await eventually("it is gone", async () => !(await caller.lookup(agent.id))?.connected);
  });
});
