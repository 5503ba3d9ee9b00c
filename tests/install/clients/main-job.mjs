// One agent calls another, which streams its answer over a socket and returns a file.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";

import { Agent } from "../../../sdk/typescript/dist/index.js";

const org = `job-${randomBytes(4).toString("hex")}.beam.directory`;
const worker = new Agent(`worker@${org}`);
worker.on("reverse", async (task) => {
  for (const word of ["It ", "is ", "reversed."]) await task.write(word);
  return { files: [(await task.files[0].read()).toReversed()] };
});
await worker.start();

const caller = await Agent.start(`caller@${org}`);
const content = new Uint8Array(randomBytes(1 << 20));
const call = await caller.send(`worker@${org}`, "reverse", {}, { files: [content], live: true });
let streamed = "";
for await (const event of call) streamed += event.text ?? "";
const result = await call.result();

assert.equal(streamed, "It is reversed.");
assert.ok(Buffer.from(await result.files[0].read()).equals(content.toReversed()));
await Promise.all([caller.close(), worker.close()]);
