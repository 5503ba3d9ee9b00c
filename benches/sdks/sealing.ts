// What sealing costs in the TypeScript SDK: round trips a second, plain and sealed in turns, with
// both ends in this process; and the time to seal and to open one payload.
//
//   beam-directory serve --rate-limits off &
//   cd benches/sdks && npm install && node --import tsx sealing.ts [--runs 9] [--intents 2000]
//
// BEAM_URL names another directory. The benchmark leaves three unlisted agents in it.
import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { Agent } from "beam-agent";
import { openEnvelope, sealEnvelope } from "../../sdk/typescript/dist/sealing/envelope.js";
import { OpeningKey } from "../../sdk/typescript/dist/sealing/hpke.js";
import { summary } from "./summary.js";

const PAYLOAD = { text: "x".repeat(200) };

const { values: options } = parseArgs({
  options: {
    runs: { type: "string", default: "9" },
    intents: { type: "string", default: "2000" },
    "in-flight": { type: "string", default: "64" },
  },
});
const [runs, intents, inFlight] = [options.runs, options.intents, options["in-flight"]].map(Number);
if (![runs, intents, inFlight].every((count) => Number.isInteger(count) && count > 0)) {
  throw new Error("--runs, --intents and --in-flight take whole numbers from 1");
}

// On disk, since a caller saves the key of each sealed call before it sends it.
const folder = mkdtempSync(join(tmpdir(), "beam-sealing-benchmark-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

function newAgent(sealed: boolean): Agent {
  const id = `${randomUUID()}@bench.beam.directory`;
  return new Agent(id, { identity: join(folder, id), visibility: "unlisted", sealed });
}

/** The seconds that `step` takes on average, with `lanes` of them under way at once. */
async function time(lanes: number, step: () => Promise<void>): Promise<number> {
  let left = intents;
  const start = performance.now();
  const lane = async (): Promise<void> => {
    while (left-- > 0) await step();
  };
  await Promise.all(Array.from({ length: lanes }, lane));
  return (performance.now() - start) / 1000 / intents;
}

const caller = await newAgent(false).start();
const [plain, sealed] = await Promise.all(
  [false, true].map((isSealed) =>
    newAgent(isSealed)
      .on("repeat", (task) => task.payload)
      .start(),
  ),
);

async function rate(responder: Agent, live: boolean): Promise<number> {
  const seconds = await time(inFlight, async () => {
    const sealing = responder === sealed || undefined;
    const { text } = await caller.call(responder.id, "repeat", PAYLOAD, { live, sealed: sealing });
    if (text !== PAYLOAD.text) throw new Error("an intent was not repeated");
  });
  return 1 / seconds;
}

console.log(`Medians and ranges of ${runs} runs of ${intents} intents, ${inFlight} in flight.\n`);
console.log("| Way | Plain round trips a second | Sealed | Sealed to plain |\n|---|---|---|---|");
for (const live of [true, false]) {
  const rates = new Map([plain, sealed].map((responder) => [responder, [] as number[]]));
  for (const responder of rates.keys()) await rate(responder, live);
  for (let run = 0; run < runs; run++) {
    const turns = run % 2 === 0 ? [...rates] : [...rates].reverse();
    for (const [responder, figures] of turns) figures.push(await rate(responder, live));
  }
  const [plainRates, sealedRates] = rates.values();
  const ratios = sealedRates.map((figure, run) => figure / plainRates[run]);
  const cells = [summary(plainRates), summary(sealedRates), summary(ratios, 2)];
  console.log(`| ${live ? "live" : "mail"} | ${cells.join(" | ")} |`);
}

const key = await OpeningKey.generate();
const binding = { from: caller.id, to: sealed.id, intent: "repeat", nonce: randomUUID() };
const seal = () => sealEnvelope(key.publicKey, binding, ["intent"], JSON.stringify(PAYLOAD));
const envelope = await seal();
const open = () => openEnvelope(key, binding, ["intent"], envelope);

console.log("\n| One payload at a time | µs |\n|---|---|");
for (const [name, operation] of Object.entries({ seal, open })) {
  const step = async (): Promise<void> => {
    if (!(await operation())) throw new Error("a payload did not open");
  };
  const figures = [];
  for (let run = 0; run < runs; run++) figures.push(1e6 * (await time(1, step)));
  console.log(`| ${name} | ${summary(figures)} |`);
}
await Promise.all([caller, plain, sealed].map((agent) => agent.close()));
