// Calls, their failures, and finding whom to call.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Failure, generateIdentity, type BeamError, type FindOptions } from "beam-agent";
import { z } from "zod";
import { Directory, Log, newId } from "./support/directory.js";
import { aborted, collect, eventually, fails, gate } from "./support/wait.js";

const directory = await Directory.start();
const caller = await directory.agent();
const mirror = await directory.agent({ repeat: (task) => task.payload });

for (const live of [false, true]) {
  const way = live ? "live" : "as mail";

  test(`a call ${way} gets the handler's answer`, async () => {
    const agent = await directory.agent({
      who: ({ sender, intent, signed, deadline, sentAt }) => {
        const minutes = Math.round((Number(deadline) - Number(sentAt)) / 60_000);
        return { sender, intent, signed, minutes };
      },
      nothing: () => undefined,
      "*": ({ intent }) => `any ${intent}`,
    });
    const call = (intent: string) => caller.call(agent.id, intent, {}, { live });
    const who = { sender: caller.id, intent: "who", signed: true, minutes: 10 };
    assert.deepEqual(await call("who"), who);
    assert.deepEqual(await call("nothing"), {});
    assert.deepEqual(await call("other"), { message: "any other" });
  });

  test(`awkward numbers and text make the trip ${way} unchanged`, async () => {
    const payload = {
      numbers: [0.1 + 0.2, 1e21, 1e20, 1e-7, 5e-324, -1.5, 2 ** 53, Number.MAX_VALUE],
      exact: [2n ** 53n + 1n, -(10n ** 30n) - 1n],
      text: 'Grüße 😀 \u2028 \u0000 \u007f "\\ \ud83d </script>',
      keys: { b: 1, 10: 2, 9: 3, "": 4, "😀": 5, "～": 6, ["__proto__"]: { signature: 7 } },
      long: "é".repeat(100_000),
    };
    assert.deepEqual(await caller.call(mirror.id, "repeat", payload, { live }), payload);
  });

  test(`a call ${way} ends at its timeout, and its handler is stopped`, async () => {
    let stopped: Promise<BeamError> | undefined;
    const agent = await directory.agent({ hang: ({ signal }) => (stopped = aborted(signal)) });
    // On a busy machine, time can run out before the handler has started.
    for (let timeout = 0.5; !stopped; timeout *= 2) {
      const calling = () => caller.call(agent.id, "hang", {}, { live, timeout });
      await fails(calling, live ? "TIMEOUT" : "EXPIRED");
    }
    assert.equal((await stopped).code, "ALREADY_FINISHED");
  });

  test(`a call ${way} that is abandoned cancels its task`, async () => {
    const [abandon, stopped] = [new AbortController(), gate<string>()];
    const agent = await directory.agent({
      async hang({ signal }) {
        abandon.abort(new Error("the user has left"));
        stopped.open((await aborted(signal)).code);
      },
    });
    const calling = caller.call(agent.id, "hang", {}, { live, signal: abandon.signal });
    await assert.rejects(calling, /the user has left/);
    assert.equal(await stopped.opened, "CANCELED");
  });
}

test("a payload is read as JSON.stringify would read it", async () => {
  const payload = { at: new Date(0), gone: undefined, list: [undefined], zero: -0 };
  const expected = JSON.parse(JSON.stringify(payload));
  assert.deepEqual(await caller.call(mirror.id, "repeat", payload), expected);
});

test("a handler that throws fails its task without a stack trace, and the agent goes on", async () => {
  const logger = new Log();
  const handlers = {
    crash: () => Promise.reject(new RangeError("no such shelf")),
    refuse: () => Promise.reject(new Failure("OUT_OF_STOCK", "none left")),
    odd: () => Promise.reject(Object.create(null)),
    nested: () => caller.call("nobody@beam.directory", "greet"),
    notJson: () => ({ price: NaN }),
    huge: () => ({ blob: "x".repeat(300_000) }),
    fine: () => "still here",
  };
  const agent = await directory.agent(handlers, { logger });
  const calling = (intent: string) => () => caller.call(agent.id, intent);

  const crash = await fails(calling("crash"), "INTENT_HANDLER_ERROR");
  assert.ok(crash instanceof Failure);
  assert.equal(crash.message, "no such shelf");
  assert.match(logger.text, /RangeError: no such shelf\n +at /);
  await fails(calling("refuse"), "OUT_OF_STOCK", "none left");
  await fails(calling("odd"), "INTENT_HANDLER_ERROR");
  await fails(calling("nested"), "INTENT_HANDLER_ERROR", "nobody@beam.directory");
  await fails(calling("notJson"), "INTENT_HANDLER_ERROR", "result.price is NaN");
  await fails(calling("huge"), "INTENT_HANDLER_ERROR", "256 KiB", "`files`");
  await fails(calling("unknown"), "INTENT_NOT_FOUND", '"unknown"');
  assert.deepEqual(await calling("fine")(), { message: "still here" });
});

test("a schema types and checks the payload", async () => {
  const agent = await directory.prepare();
  const order = z.object({ items: z.array(z.string()), copies: z.number().default(2) });
  agent.on("count", order, ({ payload }) => ({ total: payload.items.length * payload.copies }));
  await agent.start();
  assert.deepEqual(await caller.call(agent.id, "count", { items: ["a", "b"] }), { total: 4 });
  const wrong = () => caller.call(agent.id, "count", { items: ["a", 1] });
  await fails(wrong, "INVALID_PAYLOAD", "payload.items.1: ");
});

test("mail waits for an agent that is away, and a live intent does not", async () => {
  const agent = await directory.agent();
  assert.equal((await caller.lookup(agent.id))?.connected, false);
  const error = await fails(() => caller.call(agent.id, "greet", {}, { live: true }), "OFFLINE");
  assert.ok(!(error instanceof Failure));
  await fails(() => caller.send(agent.id, "greet", {}, { live: true }), "OFFLINE");

  const call = await caller.send(agent.id, "greet");
  assert.equal((await call.status()).status, "queued");
  agent.on("greet", () => "back again");
  assert.deepEqual(await call.result(), { message: "back again" });
});

test("closing cancels pending calls, and leaves sent tasks for another process to follow", async () => {
  const id = newId();
  const identity = await generateIdentity(id);
  const [first, away] = [await directory.agent({}, { id, identity }), await directory.agent()];
  const { nonce } = await first.send(away.id, "sent");
  const calling = fails(() => first.call(away.id, "called"), "CLOSED");
  await eventually("both wait", async () => (await collect(away.inbox.waiting())).length === 2);
  await first.close();
  await calling;
  await fails(() => first.call(away.id, "late"), "CLOSED");

  const waiting = await collect(away.inbox.waiting());
  assert.deepEqual(
    waiting.map(({ intent }) => intent),
    ["sent"],
  );
  away.on("sent", () => "done");
  const second = await directory.agent({}, { id, identity });
  assert.deepEqual(await second.follow(nonce).result(), { message: "done" });
  await fails(() => caller.follow(nonce).result(), "NOT_FOUND");
});

test("a live task goes on when its sender closes", async () => {
  const [id, release] = [newId(), gate<string>()];
  const identity = await generateIdentity(id);
  const agent = await directory.agent({ work: () => release.opened });
  const first = await directory.agent({}, { id, identity });
  const { nonce } = await first.send(agent.id, "work", {}, { live: true });
  await first.close();
  const second = await directory.agent({}, { id, identity });
  release.open("done");
  assert.deepEqual(await second.follow(nonce).result(), { message: "done" });
});

test("no more handlers run at once than allowed, and a cancelled task never starts", async () => {
  const [release, started] = [gate(), [] as unknown[]];
  const work = async ({ payload }: { payload: Record<string, unknown> }) => {
    started.push(payload.n);
    await release.opened;
  };
  const agent = await directory.agent({ work }, { concurrency: 2 });
  const calls = [];
  for (const n of [1, 2, 3, 4])
    calls.push(await caller.send(agent.id, "work", { n }, { live: true }));
  assert.equal(await calls[2].cancel(), true);
  // This follows the cancel on the agent's socket.
  await caller.send(agent.id, "work", { n: 5 }, { live: true });
  await eventually("two run", () => started.length === 2);

  release.open();
  await calls[3].result();
  await eventually("the last runs", () => started.includes(5));
  assert.deepEqual(started, [1, 2, 4, 5]);
});

test("a thread's turns share an ID", async () => {
  const agent = await directory.agent({ "conversation.message": (task) => task.payload });
  const thread = caller.thread(agent.id);
  assert.deepEqual(await thread.say("hi"), { message: "hi", threadId: thread.id });
  const turn = await caller.thread(agent.id, thread.id).send("so?", { context: { n: 1 } });
  assert.deepEqual(await turn.result(), { message: "so?", context: { n: 1 }, threadId: thread.id });
});

test("find puts the agent that suits most of a need first", async () => {
  const described = (description: string) => directory.agent({}, { description });
  const seeker = await described("Wants to research a market");
  const partial = await directory.agent({ sell() {} }, { description: "Sells at the market" });
  const best = await described("Researches markets and competitors");
  await described("Helps someone to book a train");

  const need = "someone to research a market";
  const found = async (text: string, options?: FindOptions) =>
    (await seeker.find(text, options)).map(({ beamId }) => beamId);
  const [first, second, ...rest] = await seeker.find(need);
  assert.deepEqual([first.beamId, second.beamId, rest], [best.id, partial.id, []]);
  assert.ok(1 >= first.relevance && first.relevance > second.relevance && second.relevance > 0);
  assert.deepEqual(await found(" Who is RESEARCHING markets? ", { limit: 1 }), [best.id]);
  assert.deepEqual(await found("a plumber"), []);

  const filters = [{ reachable: true }, { online: true }, { capabilities: ["sell"] }];
  for (const filter of [...filters, { words: "sells" }]) {
    assert.deepEqual(await found(need, filter), [partial.id], JSON.stringify(filter));
  }
  for (const filter of [{ org: "elsewhere" }, { minTrust: 0.99 }]) {
    assert.deepEqual(await found(need, filter), [], JSON.stringify(filter));
  }
  await fails(() => found(need, { limit: 0 }), "INVALID_OPTION", "limit");
});

test("an agent is found by its examples", async () => {
  const examples = ["Will it rain in Oslo tomorrow?"];
  const agent = await directory.agent({}, { description: "Forecasts", examples });
  const [found] = await caller.find("is it raining?");
  assert.deepEqual([found.beamId, found.examples], [agent.id, examples]);
  await agent.updateProfile({ examples: null });
  assert.deepEqual(await caller.find("is it raining?"), []);
});

test("a failure is final, although its code is one that the directory gives when busy", async () => {
  const agent = await directory.agent({
    work: () => Promise.reject(new Failure("RATE_LIMITED", "the model is busy")),
  });
  const signal = AbortSignal.timeout(60_000);
  await fails(() => caller.call(agent.id, "work", {}, { signal }), "RATE_LIMITED", "model");
});

test("a timeout that was meant as milliseconds is refused for what it is", async () => {
  const options = { live: true, timeout: 3_600_000 };
  await fails(() => caller.call(mirror.id, "repeat", {}, options), "INVALID_REQUEST", "timeout");
});

test("lookup gives a record or null, for an ID as people type it", async () => {
  const record = await caller.lookup(` ${mirror.id.toUpperCase()}\r\n`);
  assert.deepEqual([record?.capabilities, record?.reachableBy], [["repeat"], "socket"]);
  assert.equal(await caller.lookup("nobody@beam.directory"), null);
  await fails(() => caller.lookup("mirror"), "INVALID_ID", "agent@org.beam.directory");
});
