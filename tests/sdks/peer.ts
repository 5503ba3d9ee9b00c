// The TypeScript peer of the scenario in pairs.rs: a worker, or with `WORKER` set, its caller.
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Agent, BeamError, Failure, type BeamFile } from "beam-agent";

const { ID = "", WORKER, SEPARATOR } = process.env;
const agent = new Agent(ID);

async function work() {
  agent.on("greet", (task) => `Hello, ${task.sender}!`);
  agent.on("refuse", () => {
    throw new Failure("SOLD_OUT", "none are left");
  });
  agent.on("crash", () => {
    throw new Error("a bug");
  });
  agent.on("echo", (task) => task.payload);
  agent.on("reverse", async (task) => ({ files: [(await task.files[0].read()).reverse()] }));
  agent.on("wait", async (task) => {
    await Promise.all([once(task.signal, "abort"), task.note("waiting")]);
    console.log("stopped for", task.sender);
  });
  agent.on<{ separator: string }>("count", async (task) => {
    console.log("counting for", task.sender);
    let pieces = 0;
    while (!existsSync("enough")) {
      await task.write(`${pieces++}${task.payload.separator}`);
      await sleep(50);
    }
    return { pieces };
  });
  await agent.start();
}

async function errorOf(outcome: Promise<unknown>) {
  const error = await outcome.catch((error: unknown) => error);
  return error instanceof BeamError ? { code: error.code, message: error.message } : null;
}

async function call(worker: string) {
  const seen: Record<string, unknown> = {};
  await agent.start();
  seen.greeting = await agent.call(worker, "greet");
  for (const intent of ["refuse", "crash", "unknown"]) {
    seen[intent] = await errorOf(agent.call(worker, intent));
  }

  const awkward = JSON.parse(readFileSync("awkward.json", "utf8")) as { integers: string[] };
  const payload = { ...awkward, integers: awkward.integers.map(BigInt) };
  const echo = await agent.call<typeof payload>(worker, "echo", payload);
  seen.echo = { ...echo, integers: echo.integers.map(String) };

  const files = ["upload.bin"];
  const reversed = await agent.call<{ files: BeamFile[] }>(worker, "reverse", {}, { files });
  writeFileSync("download.bin", await reversed.files[0].read());

  const waiting = await agent.send(worker, "wait");
  for await (const progress of waiting) {
    seen.note = progress.note;
    await waiting.cancel();
  }
  seen.canceled = await errorOf(waiting.result());

  const counting = await agent.send(worker, "count", { separator: SEPARATOR });
  let streamed = "";
  for await (const progress of counting) {
    console.log("streaming");
    streamed += progress.text ?? "";
  }
  seen.streamed = streamed;
  seen.counted = await counting.result();

  await agent.close();
  writeFileSync("seen.json", JSON.stringify(seen));
}

await (WORKER ? call(WORKER) : work());
